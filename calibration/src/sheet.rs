//! The page to print: the board, the tool's cards and a ruler, as a PDF that suits both A4 and Letter.

use std::fmt::Write;

use arm::{Tool, ToolEnd};
use nalgebra::Vector2;
use perception::live::{MARKER_CELLS, marker_cells};
use rig::markers;

/// As wide as A4 and as high as Letter, so that neither needs it shrunk.
const PAGE_MM: [f64; 2] = [210.0, 279.0];
const POINTS_PER_MM: f64 = 72.0 / 25.4;
const LEFT_MM: f64 = 20.0;
const RULER_MM: u32 = 150;

/// PDF's drawing commands, in millimetres from the bottom left.
struct Drawing(String);

impl Drawing {
    fn put(&mut self, command: std::fmt::Arguments) {
        let _ = writeln!(self.0, "{command}");
    }

    fn text(&mut self, [x, y]: [f64; 2], text: &str) {
        self.put(format_args!("BT /F 3.5 Tf {x:.3} {y:.3} Td ({text}) Tj ET"));
    }

    /// A square to cut out, with each marker's id, middle and side.
    fn square(&mut self, middle: Vector2<f64>, half: f64, markers: impl Iterator<Item = (u32, Vector2<f64>, f64)>) {
        self.put(format_args!(
            "0.7 G {:.3} {:.3} {2:.3} {2:.3} re S 0 G",
            middle.x - half,
            middle.y - half,
            2.0 * half
        ));
        for (id, offset, side) in markers {
            let (top_left, cell) = (middle + offset + Vector2::new(-side, side) / 2.0, side / MARKER_CELLS as f64);
            for (row, cells) in marker_cells(id).into_iter().flatten().enumerate() {
                for column in (0..MARKER_CELLS).filter(|&column| !cells[column]) {
                    let [x, y] = [top_left.x + column as f64 * cell, top_left.y - (row + 1) as f64 * cell];
                    self.put(format_args!("{x:.4} {y:.4} {cell:.4} {cell:.4} re"));
                }
            }
            // One fill for all its cells leaves no hairlines between them.
            self.put(format_args!("f"));
        }
    }
}

fn drawing() -> String {
    let mut page = Drawing(format!("{POINTS_PER_MM:.7} 0 0 {POINTS_PER_MM:.7} 0 0 cm 0.15 w\n"));
    page.text(
        [LEFT_MM, 262.0],
        "jenga: print at 100% on matt paper, and take the board and both cards from the same print.",
    );
    page.text([LEFT_MM, 256.0], &format!("This ruler must measure {RULER_MM} mm."));
    for mm in 0..=RULER_MM {
        let length = if mm % 10 == 0 { 5.0 } else { 2.0 };
        page.put(format_args!("{0:.3} 246 m {0:.3} {1:.3} l S", LEFT_MM + f64::from(mm), 246.0 + length));
    }

    let half = Tool::DRAWN.cards()[0].half_extents_m.x * 1e3;
    for (end, name, x) in [(ToolEnd::Jaws, "jaws", LEFT_MM), (ToolEnd::Probe, "probe", 114.0)] {
        let markers = markers::card(&Tool::DRAWN, end).map(|marker| {
            let at_m = Tool::DRAWN.tool_from_tip(end).rotation.inverse() * marker.tool_from_marker.translation.vector;
            (marker.id, Vector2::new(at_m.x, at_m.z) * 1e3, marker.side_m * 1e3)
        });
        page.square(Vector2::new(x + half, 154.0 + half), half, markers);
        page.text([x, 233.0], &format!("This edge up, with the {name} pointing right -->"));
    }
    page.text(
        [LEFT_MM, 147.0],
        "The tool's cards. Cut along the grey line, and glue each flat and square on its flank.",
    );

    let markers = markers::on_board(1.0)
        .map(|marker| (marker.id, marker.tool_from_marker.translation.vector.xy() * 1e3, marker.side_m * 1e3));
    page.square(Vector2::new(PAGE_MM[0] / 2.0, 82.0), markers::BOARD_HALF_SIDE_M * 1e3, markers);
    page.text(
        [LEFT_MM, 28.0],
        "The board. Cut it out, and tape it flat on the middle of the platter when jenga calibrate asks.",
    );
    page.0
}

pub fn sheet_pdf() -> Vec<u8> {
    let (content, [width, height]) = (drawing(), PAGE_MM.map(|mm| mm * POINTS_PER_MM));
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>".to_owned(),
        format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width:.3} {height:.3}] /Contents 4 0 R \
             /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >> >> >>"
        ),
        format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()),
    ];
    let (mut file, mut index) = ("%PDF-1.6\n".to_owned(), String::new());
    for (number, object) in (1..).zip(&objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (count, index_at) = (objects.len() + 1, file.len());
    file += &format!("xref\n0 {count}\n0000000000 65535 f \n{index}");
    file += &format!("trailer\n<< /Size {count} /Root 1 0 R >>\nstartxref\n{index_at}\n%%EOF\n");
    file.into_bytes()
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
        for cell in drawing().lines().filter_map(|line| line.strip_suffix(" re")) {
            let numbers: Vec<f64> = cell.split(' ').map(|number| number.parse::<f64>().unwrap() * PX_PER_MM).collect();
            // Some edges lie on half pixels, where rounding would go either way.
            let span = |axis: usize| (numbers[axis] + 0.25) as usize..(numbers[axis] + numbers[2] + 0.25) as usize;
            for row in span(1).map(|up| (height - 1 - up) * width) {
                bgr[3 * (row + span(0).start)..3 * (row + span(0).end)].fill(20);
            }
        }
        let region = Region { x_px: 0, y_px: 0, width_px: width as u32, height_px: height as u32, shrink: 1 };
        let seen = find_markers(&Frame { region, jpeg: encode_jpeg(&bgr, width, 95).unwrap() }).unwrap();
        let printed: Vec<_> = markers::on_tool(&Tool::DRAWN, 1.0).chain(markers::on_board(1.0)).collect();
        assert_eq!(seen.len(), printed.len());
        for (seen, printed) in seen.iter().zip(printed) {
            let side_mm = (seen.corners_px[1][0] - seen.corners_px[0][0]) / PX_PER_MM;
            assert!(seen.id == printed.id && (side_mm - printed.side_m * 1e3).abs() < 0.3, "{seen:?}");
        }
    }
}
