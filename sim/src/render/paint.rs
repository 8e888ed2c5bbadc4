//! Surface colours, as reflectances in red, green and blue.

use rand::Rng;
use tower::{Identity, Mark};

use super::lanes::{Lanes, on_grid};
use super::mesh::{Facet, Vec3};
use super::print::{self, Print};

const SIDE: usize = 64;
/// The height of a mark in its texture.
const CELLS_TO_A_MARK: f32 = 30.0;
const MIDDLE_CELL: f32 = (SIDE / 2) as f32;
const INK: f32 = 0.045;
/// How much darker a bevel is than the face beside it, since it lies in a groove.
const SEAM_DARKNESS: f32 = 0.4;
/// The brand burnt into a block's long sides.
const BRAND: [&[u8; BRAND_COLUMNS]; 7] = [
    b"#####..###..#...#.#####.####.",
    b"..#...#...#.#...#.#.....#...#",
    b"..#...#...#.#...#.#.....#...#",
    b"..#...#...#.#.#.#.####..####.",
    b"..#...#...#.#.#.#.#.....#.#..",
    b"..#...#...#.##.##.#.....#..#.",
    b"..#....###..#...#.#####.#...#",
];
const BRAND_COLUMNS: usize = 29;

/// Values on a square grid that repeats. Each cell holds those at its four corners.
struct Texture(Box<[[f32; 4]; SIDE * SIDE]>);

impl Texture {
    fn new(value: impl Fn(usize, usize) -> f32) -> Self {
        let corners =
            |at: usize| [0, 1, 2, 3].map(|corner| value((at + corner % 2) % SIDE, (at / SIDE + corner / 2) % SIDE));
        Self(Box::new(std::array::from_fn(corners)))
    }

    #[inline(always)]
    fn at(&self, x: Lanes, y: Lanes) -> Lanes {
        let ((columns, s), (rows, t)) = (x.split(), y.split());
        let [a, b, c, d] =
            Lanes::gathered(|lane| self.0[rows[lane] as usize % SIDE * SIDE + columns[lane] as usize % SIDE]);
        a.lerp(b, s).lerp(c.lerp(d, s), t)
    }
}

pub struct Textures {
    /// Smooth, between -1 and 1, with features one unit across.
    noise: Texture,
    brand: Texture,
    /// For each mark of the set, the distance to its strokes.
    marks: Vec<(Mark, Texture)>,
}

impl Textures {
    pub fn new(rng: &mut impl Rng, blocks: &[Identity]) -> Self {
        let lettering = |mark| {
            let (strokes, place) = (print::strokes(mark), |cell: usize| (cell as f32 - MIDDLE_CELL) / CELLS_TO_A_MARK);
            (mark, Texture::new(|column, row| print::distance(&strokes, [place(column), place(row)])))
        };
        let marks =
            Mark::all().filter(|&mark| blocks.iter().any(|block| block.mark == Some(mark))).map(lettering).collect();
        let noise: Vec<f32> = (0..SIDE * SIDE).map(|_| rng.random_range(-1.0..1.0)).collect();
        let is_burnt = |column: usize, row: usize| BRAND.get(row).and_then(|dots| dots.get(column)) == Some(&b'#');
        Self {
            marks,
            noise: Texture::new(|column, row| noise[row * SIDE + column]),
            brand: Texture::new(|column, row| f32::from(is_burnt(column, row))),
        }
    }
}

/// Places along a facet's axes, and how wide a pixel is at each.
pub struct Spots<'a> {
    pub facet: &'a Facet,
    pub place_m: [Lanes; 2],
    pub pixel_m: Lanes,
}

/// A piece of a tree whose trunk ran about along x.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wood {
    pub colour: Vec3,
    /// Where the trunk's centre passes x = 0, and its slopes, in y and z.
    pub pith_m: [f32; 2],
    pub slant: [f32; 2],
    pub rings_per_m: f32,
    /// How much darker late wood is.
    pub ring_depth: f32,
    /// Scales the colour of end grain.
    pub end_shade: f32,
    /// The size of a dot of the brand; negative where it is upside down.
    pub brand_dot_m: Option<f32>,
    /// A bevel that is too narrow to be drawn as facets, and only darkens the edges.
    pub seam_m: f32,
    pub print: Option<Print>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Paint {
    Wood(Wood),
    /// Varies by the share `depth`, with so many spots a metre along the facet's axes, which begin at `start_m`.
    Mottled {
        colour: Vec3,
        depth: f32,
        spots_per_m: [f32; 2],
        start_m: [f32; 2],
    },
    /// Sharp blotches, as of print on a box.
    Printed {
        colours: [Vec3; 2],
        spots_per_m: [f32; 2],
    },
}

impl Paint {
    pub fn mottled(colour: Vec3, depth: f32, spots_per_m: [f32; 2]) -> Self {
        Self::Mottled { colour, depth, spots_per_m, start_m: [0.0; 2] }
    }

    #[inline(always)]
    pub fn at(&self, spots: &Spots, textures: &Textures) -> [Lanes; 3] {
        let ([along_m, across_m], noise) = (spots.place_m, &textures.noise);
        match self {
            _ if spots.facet.ink => [Lanes::all(INK); 3],
            Self::Wood(wood) => wood.at(spots, textures),
            Self::Mottled { colour, depth, spots_per_m: [along, across], start_m } => {
                let (contrast, mut shade) =
                    (resolved(spots.pixel_m, along.max(*across) / 2.0) * -*depth, Lanes::all(1.0));
                if contrast.any_below(0.0) {
                    shade =
                        shade - contrast * noise.at((along_m + start_m[0]) * *along, (across_m + start_m[1]) * *across);
                }
                [shade * colour.x, shade * colour.y, shade * colour.z]
            }
            Self::Printed { colours: [paper, print], spots_per_m } => {
                let blotch = noise.at(along_m * spots_per_m[0] + 99.0 * paper.x, across_m * spots_per_m[1]);
                let (share, step) = ((blotch * 6.0 - 1.0).clamp(0.0, 1.0), print - paper);
                [share * step.x + paper.x, share * step.y + paper.y, share * step.z + paper.z]
            }
        }
    }
}

/// The share of a pattern's contrast that is left once pixels have averaged it.
#[inline(always)]
fn resolved(pixel_m: Lanes, waves_per_m: f32) -> Lanes {
    (1.0 - pixel_m * pixel_m * (1.6 * waves_per_m * waves_per_m)).max(0.0)
}

impl Wood {
    #[inline(always)]
    fn at(
        &self,
        &Spots { facet, place_m, pixel_m }: &Spots,
        Textures { noise, brand, marks }: &Textures,
    ) -> [Lanes; 3] {
        const FIBRES_PER_M: f32 = 1000.0;
        let [along_m, aside_m, up_m] = on_grid(&[facet.origin, facet.axes[0], facet.axes[1]], place_m[0], place_m[1]);
        let (y, z) =
            (aside_m - self.pith_m[0] - along_m * self.slant[0], up_m - self.pith_m[1] - along_m * self.slant[1]);
        let rings = (y * y + z * z).sqrt() * self.rings_per_m;
        let drift = noise.at(along_m * 22.0 + self.rings_per_m, rings * 0.45);
        let (_, season) = (rings + 0.6 * drift).split();
        let late = 9.5 * season * season * season * (1.0 - season) - 0.47;
        let is_end = facet.normal.x.abs() > 0.9;
        let (depth, shade) = if is_end { (1.6 * self.ring_depth, self.end_shade) } else { (self.ring_depth, 1.0) };
        let (mut dark, mut shade) =
            (depth * (late * resolved(pixel_m, self.rings_per_m) + 0.4 * drift), Lanes::all(shade));
        let fibres = resolved(pixel_m, FIBRES_PER_M / 2.0) * -0.07;
        if fibres.any_below(0.0) {
            let (first, second) = if is_end { (y * FIBRES_PER_M, z) } else { (along_m * 110.0, y + z) };
            dark = dark - fibres * noise.at(first, second * FIBRES_PER_M);
        }
        if let Some(dot_m) = self.brand_dot_m.filter(|_| facet.normal.y.abs() > 0.9) {
            let column = along_m * (-facet.normal.y / dot_m) + (BRAND_COLUMNS / 2) as f32;
            let burnt = brand.at(column.clamp(-2.0, BRAND_COLUMNS as f32 + 1.0), 3.0 - up_m * dot_m.recip());
            let sharpness = 1.0 + 2.0 * resolved(pixel_m, 0.5 / dot_m);
            shade = shade * (1.0 - 0.85 * (0.5 + (burnt - 0.5) * sharpness).clamp(0.0, 1.0));
        }
        if self.seam_m > 0.0 {
            let per_m = 1.0 / pixel_m;
            for (place_m, size_m) in place_m.into_iter().zip(facet.size_m) {
                let nearness = (1.0 - place_m.min(size_m - place_m) * per_m).max(0.0);
                shade = shade * (1.0 - nearness * per_m * (2.0 * SEAM_DARKNESS * self.seam_m));
            }
        }
        let colour = self.colour;
        let bare = [
            (1.0 - 0.8 * dark) * shade * colour.x,
            (1.0 - dark) * shade * colour.y,
            (1.0 - 1.2 * dark) * shade * colour.z,
        ];
        let printed =
            self.print.filter(|_| is_end).and_then(|print| Some((print, marks.iter().find(|it| it.0 == print.mark)?)));
        let Some((print, (_, distances))) = printed else { return bare };
        let cell = |place: Lanes, offset: f32| {
            ((place + offset) * CELLS_TO_A_MARK + MIDDLE_CELL).clamp(0.0, (SIDE - 2) as f32)
        };
        let right = aside_m * (facet.normal.x.signum() / (print.height_m * print.widening));
        let distance = distances.at(cell(right, print.offset[0]), cell(up_m * print.height_m.recip(), print.offset[1]));
        let inked = ((print.half_stroke - distance) * print.height_m.abs() * (1.0 / pixel_m) + 0.5).clamp(0.0, 1.0);
        [0, 1, 2].map(|channel| bare[channel].lerp(Lanes::all(print.ink[channel]), inked))
    }
}
