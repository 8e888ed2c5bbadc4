//! The page to print: the board, the tool's cards and a ruler, as a PDF that suits both A4 and Letter.

use arm::{Tool, ToolEnd};
use nalgebra::Vector2;
use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};
use perception::live::{MARKER_CELLS, marker_cells};
use rig::markers;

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

    /// A square to cut out, with each marker's id, middle and side.
    fn card(&mut self, middle: Vector2<f64>, half: f64, markers: impl Iterator<Item = (u32, Vector2<f64>, f64)>) {
        self.0.set_stroke_gray(0.7);
        self.add_square([middle.x - half, middle.y - half], 2.0 * half).stroke().set_stroke_gray(0.0);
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

fn drawing() -> Vec<u8> {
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

    let half = Tool::DRAWN.cards()[0].half_extents_m.x * 1e3;
    for (end, name, x) in [(ToolEnd::Jaws, "jaws", LEFT_MM), (ToolEnd::Probe, "probe", 114.0)] {
        let markers = markers::card(&Tool::DRAWN, end).map(|marker| {
            let at_m = Tool::DRAWN.tool_from_tip(end).rotation.inverse() * marker.tool_from_marker.translation.vector;
            (marker.id, Vector2::new(at_m.x, at_m.z) * 1e3, marker.side_m * 1e3)
        });
        page.card(Vector2::new(x + half, 154.0 + half), half, markers);
        page.text([x, 233.0], &format!("This edge up, with the {name} pointing right -->"));
    }
    page.text(
        [LEFT_MM, 147.0],
        "The tool's cards. Cut along the grey line, and glue each flat and square on its flank.",
    );

    let markers = markers::on_board(1.0)
        .map(|marker| (marker.id, marker.tool_from_marker.translation.vector.xy() * 1e3, marker.side_m * 1e3));
    page.card(Vector2::new(PAGE_MM[0] / 2.0, 82.0), markers::BOARD_HALF_SIDE_M * 1e3, markers);
    page.text(
        [LEFT_MM, 28.0],
        "The board. Cut it out, and tape it flat on the middle of the platter when jenga calibrate asks.",
    );
    page.0.finish().into_vec()
}

pub fn sheet_pdf() -> Vec<u8> {
    let [catalog, pages, page, font, content] = [1, 2, 3, 4, 5].map(Ref::new);
    let [width, height] = PAGE_MM.map(|mm| (mm * POINTS_PER_MM) as f32);
    let mut pdf = Pdf::new();
    pdf.catalog(catalog).pages(pages).viewer_preferences().pair(Name(b"PrintScaling"), Name(b"None"));
    pdf.pages(pages).kids([page]).count(1);
    let media_box = Rect::new(0.0, 0.0, width, height);
    pdf.page(page).parent(pages).media_box(media_box).contents(content).resources().fonts().pair(FONT, font);
    pdf.type1_font(font).base_font(Name(b"Helvetica")).encoding_predefined(Name(b"WinAnsiEncoding"));
    pdf.stream(content, &drawing());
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
        const PX_PER_MM: f64 = 3.0;
        let [width, height] = PAGE_MM.map(|mm| (mm * PX_PER_MM) as usize);
        let mut bgr = vec![230; 3 * width * height];
        let commands = String::from_utf8(drawing()).unwrap();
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
        let printed: Vec<_> =
            markers::on_tool(&Tool::DRAWN, &rig::MeasuredSection::default()).chain(markers::on_board(1.0)).collect();
        assert_eq!(seen.len(), printed.len());
        for (seen, printed) in seen.iter().zip(printed) {
            let side_mm = (seen.corners_px[1][0] - seen.corners_px[0][0]) / PX_PER_MM;
            assert!(seen.id == printed.id && (side_mm - printed.side_m * 1e3).abs() < 0.3, "{seen:?}");
        }
    }
}
