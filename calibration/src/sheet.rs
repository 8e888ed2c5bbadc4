//! The page to print: the board, the tool's cards and a ruler, as a PDF that suits both A4 and Letter.

use std::f64::consts::FRAC_1_SQRT_2;

use arm::{Tool, ToolEnd};
use nalgebra::Vector2;
use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};
use perception::live::{MARKER_CELLS, Marker, marker_cells};
use rig::{Rig, markers};

/// As wide as A4 and as high as Letter, so that neither needs it shrunk.
const PAGE_MM: [f64; 2] = [210.0, 279.0];
const POINTS_PER_MM: f64 = 72.0 / 25.4;
const LEFT_MM: f64 = 20.0;
const RULER_MM: u32 = 150;
const FONT: Name = Name(b"F");

/// In millimetres from the bottom left.
struct Drawing(Content);

impl Drawing {
    fn text(&mut self, [x, y]: [f64; 2], text: &str) {
        self.0.begin_text().set_font(FONT, 3.5).next_line(x as f32, y as f32).show(Str(text.as_bytes())).end_text();
    }

    fn add_square(&mut self, [left, bottom]: [f64; 2], side: f64) -> &mut Content {
        self.0.rect(left as f32, bottom as f32, side as f32, side as f32)
    }

    /// A rectangle to cut out, with each marker's id, middle and side.
    fn card(
        &mut self,
        middle: Vector2<f64>,
        [across, up]: [f64; 2],
        markers: impl Iterator<Item = (u32, Vector2<f64>, f64)>,
    ) {
        self.0.set_stroke_gray(0.7);
        self.0
            .rect((middle.x - across) as f32, (middle.y - up) as f32, 2.0 * across as f32, 2.0 * up as f32)
            .stroke()
            .set_stroke_gray(0.0);
        for (id, offset, side) in markers {
            let (top_left, cell) = (middle + offset + Vector2::new(-side, side) / 2.0, side / MARKER_CELLS as f64);
            for (row, cells) in marker_cells(id).into_iter().flatten().enumerate() {
                for column in (0..MARKER_CELLS).filter(|&column| !cells[column]) {
                    let [x, y] = [top_left.x + column as f64 * cell, top_left.y - (row + 1) as f64 * cell];
                    self.add_square([x, y], cell);
                }
            }
            // One fill for all its cells leaves no hairlines between them.
            self.0.fill_nonzero();
        }
    }
}

fn drawing(rig: &Rig) -> Vec<u8> {
    let (mut page, scale) = (Drawing(Content::new()), POINTS_PER_MM as f32);
    page.0.transform([scale, 0.0, 0.0, scale, 0.0, 0.0]).set_line_width(0.15);
    page.text(
        [LEFT_MM, 262.0],
        "jenga: print at 100% on matt paper, and take the board and both cards from the same print.",
    );
    page.text([LEFT_MM, 256.0], &format!("This ruler must measure {RULER_MM} mm."));
    for mm in 0..=RULER_MM {
        let length = if mm % 10 == 0 { 5.0 } else { 2.0 };
        let x = (LEFT_MM + f64::from(mm)) as f32;
        page.0.move_to(x, 246.0).line_to(x, 246.0 + length).stroke();
    }

    if rig.tool().finger.is_some() {
        page.finger_cards(&rig.tool())
    } else {
        page.tool_cards(&rig.tool())
    }
    let (board, is_on_desk) = (rig.board(), rig.turntable.is_none());
    let middle = if is_on_desk { Vector2::new(85.0, 125.0) } else { Vector2::new(PAGE_MM[0] / 2.0, 82.0) };
    let place =
        |marker: Marker| (marker.id, marker.tool_from_marker.translation.vector.xy() * 1e3, marker.side_m * 1e3);
    page.card(middle, board.half_m.map(|half_m| half_m * 1e3), board.markers(1.0).map(place));
    if is_on_desk {
        page.outline_tower(middle, rig);
    } else {
        let text = "The board. Cut it out, and tape it flat on the middle of the platter when jenga calibrate asks.";
        page.text([LEFT_MM, 28.0], text);
    }
    page.0.finish().into_vec()
}

impl Drawing {
    fn tool_cards(&mut self, tool: &Tool) {
        let half = tool.cards()[0].half_extents_m.x * 1e3;
        for (end, name, x) in [(ToolEnd::Jaws, "jaws", LEFT_MM), (ToolEnd::Probe, "probe", 114.0)] {
            let markers = markers::card(tool, end).map(|marker| {
                let at_m = tool.tool_from_tip(end).rotation.inverse() * marker.tool_from_marker.translation.vector;
                (marker.id, Vector2::new(at_m.x, at_m.z) * 1e3, marker.side_m * 1e3)
            });
            self.card(Vector2::new(x + half, 154.0 + half), [half; 2], markers);
            self.text([x, 233.0], &format!("This edge up, with the {name} pointing right -->"));
        }
        self.text(
            [LEFT_MM, 147.0],
            "The tool's cards. Cut along the grey line, and glue each flat and square on its flank.",
        );
    }

    fn finger_cards(&mut self, tool: &Tool) {
        for ((card, slides), (name, y)) in
            tool.cards().iter().zip([false, true]).zip([("Left", 190.0), ("Right", 115.0)])
        {
            let own = markers::card(tool, ToolEnd::Probe).filter(|marker| marker.slides == slides);
            let up_m = |marker: &Marker| marker.tool_from_marker.translation.z - card.pose.translation.z;
            let markers = own.map(|marker| (marker.id, Vector2::y() * up_m(&marker) * 1e3, marker.side_m * 1e3));
            self.card(Vector2::new(180.0, y), (card.half_extents_m.yz() * 1e3).into(), markers);
            self.text([162.0, y + 32.0], &format!("{name} card, this edge up"));
        }
        self.text(
            [LEFT_MM, 238.0],
            "Cut the two cards out, and glue each on its plate of the finger, facing the arm and flush with the top.",
        );
    }

    /// A corner points at the arm.
    fn outline_tower(&mut self, middle: Vector2<f64>, rig: &Rig) {
        let half = (rig.blocks.length_m * 1e3 * FRAC_1_SQRT_2) as f32;
        let [x, y] = middle.cast::<f32>().into();
        self.0.set_stroke_gray(0.6).move_to(x - half, y).line_to(x, y + half).line_to(x + half, y).line_to(x, y - half);
        self.0.close_and_stroke();
        self.text([middle.x - 24.0, middle.y + 5.0], "Build the tower in this outline.");
        self.text([middle.x - 44.0, middle.y - 1.0], "<-- The arm stands this way.");
        let waist_mm = rig
            .kinematics()
            .map_or(0.0, |arm| (arm.table_from_base * arm.axes[0].parent_from_link).translation.x * -1e3);
        let text = format!(
            "Tape this board flat on the desk, with the outline's middle {waist_mm:.0} mm from the axis of the arm's waist."
        );
        self.text([LEFT_MM, 20.0], &text);
    }
}

pub fn sheet_pdf(rig: &Rig) -> Vec<u8> {
    let [catalog, pages, page, font, content] = [1, 2, 3, 4, 5].map(Ref::new);
    let [width, height] = PAGE_MM.map(|mm| (mm * POINTS_PER_MM) as f32);
    let mut pdf = Pdf::new();
    pdf.catalog(catalog).pages(pages).viewer_preferences().pair(Name(b"PrintScaling"), Name(b"None"));
    pdf.pages(pages).kids([page]).count(1);
    let media_box = Rect::new(0.0, 0.0, width, height);
    pdf.page(page).parent(pages).media_box(media_box).contents(content).resources().fonts().pair(FONT, font);
    pdf.type1_font(font).base_font(Name(b"Helvetica")).encoding_predefined(Name(b"WinAnsiEncoding"));
    pdf.stream(content, &drawing(rig));
    pdf.finish()
}

#[cfg(test)]
mod tests {
    use perception::calibrate::find_markers;
    use perception::live::encode_jpeg;
    use perception::{Frame, Region};

    use super::*;

    #[test]
    fn the_page_shows_every_marker_upright_and_at_its_size() {
        ["wx250s", "starter"].into_iter().for_each(|preset| check_page(&Rig::preset(preset).unwrap()));
    }

    fn check_page(rig: &Rig) {
        const PX_PER_MM: f64 = 3.0;
        let [width, height] = PAGE_MM.map(|mm| (mm * PX_PER_MM) as usize);
        let mut bgr = vec![230; 3 * width * height];
        let commands = String::from_utf8(drawing(rig)).unwrap();
        let lines: Vec<_> = commands.lines().collect();
        let filled = lines.windows(2).filter(|pair| pair[1] != "S");
        for cell in filled.filter_map(|pair| pair[0].strip_suffix(" re")) {
            let numbers: Vec<f64> = cell.split(' ').map(|number| number.parse::<f64>().unwrap() * PX_PER_MM).collect();
            // Some edges lie on half pixels, where rounding would go either way.
            let span = |axis: usize| (numbers[axis] + 0.25) as usize..(numbers[axis] + numbers[2] + 0.25) as usize;
            for row in span(1).map(|up| (height - 1 - up) * width) {
                bgr[3 * (row + span(0).start)..3 * (row + span(0).end)].fill(20);
            }
        }
        let region = Region { x_px: 0, y_px: 0, width_px: width as u32, height_px: height as u32, shrink: 1 };
        let seen = find_markers(&Frame { region, jpeg: encode_jpeg(&bgr, width, 95).unwrap() }).unwrap();
        let mut printed = crate::printed(&rig.tool(), rig.board(), &rig.as_built());
        printed.sort_by_key(|marker| marker.id);
        assert_eq!(seen.len(), printed.len());
        for (seen, printed) in seen.iter().zip(printed) {
            let side_mm = (seen.corners_px[1][0] - seen.corners_px[0][0]) / PX_PER_MM;
            assert!(seen.id == printed.id && (side_mm - printed.side_m * 1e3).abs() < 0.3, "{seen:?}");
        }
    }
}
