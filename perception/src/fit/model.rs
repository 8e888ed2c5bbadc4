//! The unknowns of a fit: where every slot of the tower lies, and how the camera stood.

use std::f64::consts::{FRAC_PI_2, PI};

use nalgebra::{Point3, UnitQuaternion, Vector2, Vector3};
use tower::geometry::{table_from_platter, upright, wrap_to, yaw_rad};
use tower::{BlockSize, PlacedBlock, Pose, SLOTS_PER_LAYER, Slot, Tower};

use crate::Camera;

/// As many layers as have their slots in one [`SlotSet`].
pub(crate) const MAX_LAYERS: usize = SlotSet::BITS as usize / SLOTS_PER_LAYER;
/// A block farther than this from its place over the layer below says nothing about where its own layer lies.
const STRAY_M: f64 = 0.004;
/// How far a layer usually lies from the one below.
const USUAL_STEP_M: f64 = 0.001;
/// The usual radius of a block's rounded edges.
const BEVEL_M: f64 = 0.0008;

/// One bit for each slot, bottom first.
pub(crate) type SlotSet = u128;

/// A slot's place in the order of [`Model::slots`].
pub(crate) fn ordinal(slot: Slot) -> usize {
    slot.layer * SLOTS_PER_LAYER + slot.index
}

pub(crate) fn bit(slot: Slot) -> SlotSet {
    1 << ordinal(slot)
}

/// The three bits of one layer.
pub(crate) fn pattern(slots: SlotSet, layer: usize) -> u8 {
    (slots >> (layer * SLOTS_PER_LAYER)) as u8 & 0b111
}

/// A block's place within its layer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Block {
    pub present: bool,
    pub along_m: f64,
    pub across_m: f64,
    pub yaw_rad: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Layer {
    pub centre_m: Vector3<f64>,
    /// The heading that an even layer would have here.
    pub yaw_rad: f64,
    /// About the platter's x and y axes.
    pub tilt_rad: Vector2<f64>,
    pub blocks: [Block; SLOTS_PER_LAYER],
}

impl Layer {
    pub fn is_empty(&self) -> bool {
        self.blocks.iter().all(|block| !block.present)
    }

    /// Keeps the blocks where they are when the layer's heading gains half a turn.
    fn reverse_blocks(&mut self) {
        self.blocks.reverse();
        self.blocks = self.blocks.map(|old| Block { along_m: -old.along_m, across_m: -old.across_m, ..old });
    }

    pub fn pose(&self, layer: usize) -> Pose {
        let turn = upright(Vector3::zeros(), self.yaw_rad + (layer % 2) as f64 * FRAC_PI_2);
        Pose::new(self.centre_m, self.tilt_rad.push(0.0)) * turn
    }
}

/// How the platter stood in one picture.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PlatterPose {
    pub angle_rad: f64,
    /// About the table's x and y axes.
    pub wobble_rad: Vector2<f64>,
}

impl PlatterPose {
    pub fn at(angle_rad: f64) -> Self {
        Self { angle_rad, wobble_rad: Vector2::zeros() }
    }

    pub fn table_from_platter(&self) -> Pose {
        Pose::rotation(self.wobble_rad.push(0.0)) * table_from_platter(self.angle_rad)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub camera: Camera,
    /// One for each picture.
    pub platter_poses: Vec<PlatterPose>,
    pub size: BlockSize,
    /// Between the centres of neighbours in a layer: the width, and the crack that a builder leaves.
    pub spacing_m: f64,
    pub bevel_m: f64,
    /// How far the light moves upright creases to the right, and level creases and seams up. A rounded edge
    /// takes the shade of one of its faces, so all of a kind seem to lie to the same side.
    pub skews_m: [f64; 3],
    pub layers: Vec<Layer>,
}

impl Model {
    /// A straight, complete tower standing at `foot_m`.
    pub fn straight(camera: Camera, size: BlockSize, foot_m: Vector2<f64>, yaw_rad: f64, layers: usize) -> Self {
        let blocks = [Block { present: true, ..Block::default() }; SLOTS_PER_LAYER];
        let layer = |layer| Layer {
            centre_m: foot_m.push((layer as f64 + 0.5) * size.thickness_m),
            yaw_rad,
            tilt_rad: Vector2::zeros(),
            blocks,
        };
        Self {
            camera,
            platter_poses: vec![PlatterPose::default()],
            size,
            spacing_m: size.slot_pitch_m(),
            bevel_m: BEVEL_M,
            skews_m: [0.0; 3],
            layers: (0..layers).map(layer).collect(),
        }
    }

    /// The model whose blocks lie as a tower's do. Blocks in `unsure` do not decide where their layer lies.
    pub fn of_tower(camera: Camera, tower: &Tower, unsure: &[Slot]) -> Self {
        let mut model = Self::straight(camera, tower.size, Vector2::zeros(), 0.0, 0);
        for index in 0..tower.layout().height().min(MAX_LAYERS) {
            let below = model.layers.last().map(|below| model.stacked_on(below, 1.0));
            let alone: Vec<_> = tower.layer(index).map(|block| (block.slot, model.layer_around(block))).collect();
            let sure: Vec<_> = alone.iter().filter(|(slot, _)| !unsure.contains(slot)).map(|pair| pair.1).collect();
            let is_square =
                |layer: &Layer| below.is_none_or(|below| (layer.centre_m - below.centre_m).xy().norm() < STRAY_M);
            let square: Vec<_> = sure.iter().copied().filter(is_square).collect();
            let mut layer = mean_layer(&square)
                .or(mean_layer(&sure))
                .or(below)
                .or(alone.first().map(|pair| pair.1))
                .unwrap_or_default();
            if let Some(below) = below {
                layer.yaw_rad = below.yaw_rad + wrap_to(layer.yaw_rad - below.yaw_rad, PI);
            }
            for block in tower.layer(index).filter(|block| block.slot.index < SLOTS_PER_LAYER) {
                let within = layer.pose(index).inv_mul(&block.pose);
                layer.blocks[block.slot.index] = Block {
                    present: true,
                    along_m: within.translation.x,
                    across_m: within.translation.y - block.slot.side() * model.spacing_m,
                    yaw_rad: wrap_to(yaw_rad(&within), PI),
                };
            }
            model.layers.push(layer);
        }
        model
    }

    /// The layer in which a block would lie exactly in its slot.
    fn layer_around(&self, block: &PlacedBlock) -> Layer {
        let up = block.pose.rotation * Vector3::z();
        Layer {
            centre_m: (block.pose * Point3::new(0.0, -block.slot.side() * self.spacing_m, 0.0)).coords,
            yaw_rad: yaw_rad(&block.pose) - (block.slot.layer % 2) as f64 * FRAC_PI_2,
            tilt_rad: Vector2::new(-up.y, up.x),
            blocks: Default::default(),
        }
    }

    /// An empty layer lying squarely `steps` layers above another.
    fn stacked_on(&self, layer: &Layer, steps: f64) -> Layer {
        let centre_m = layer.centre_m + Vector3::z() * steps * self.size.thickness_m;
        Layer { centre_m, blocks: Default::default(), ..*layer }
    }

    /// Adds empty layers on top, as far as there is room.
    pub fn add_above(&mut self, count: usize) {
        for _ in 0..count.min(MAX_LAYERS - self.layers.len()) {
            self.layers.extend(self.layers.last().map(|top| self.stacked_on(top, 1.0)));
        }
    }

    /// Drops the empty layers on top.
    pub fn trim_above(&mut self) {
        while self.layers.pop_if(|top| top.is_empty()).is_some() {}
    }

    /// Adds empty layers underneath, or drops the lowest where `count` is negative. No block moves.
    pub fn add_below(&mut self, count: isize) {
        let count = count.min((MAX_LAYERS - self.layers.len()) as isize);
        if count % 2 != 0 {
            // Even layers become odd. They keep their heading, and the others are turned end for end.
            for (index, layer) in self.layers.iter_mut().enumerate() {
                layer.yaw_rad -= FRAC_PI_2;
                if index % 2 == 1 {
                    layer.reverse_blocks();
                }
            }
        }
        let Some(&foot) = self.layers.first() else { return };
        let added: Vec<_> = (-count..0).map(|steps| self.stacked_on(&foot, steps as f64)).collect();
        self.layers.splice(..self.layers.len().min((-count).max(0) as usize), added);
    }

    /// Counts every layer's slots from the other side. No block moves.
    pub fn reverse_slots(&mut self) {
        for layer in &mut self.layers {
            layer.yaw_rad += PI;
            layer.reverse_blocks();
        }
    }

    /// Moves every layer, and stands them level.
    pub fn move_layers(&mut self, new_from_old: &Pose) {
        for layer in &mut self.layers {
            layer.centre_m = (new_from_old * Point3::from(layer.centre_m)).coords;
            layer.yaw_rad += yaw_rad(new_from_old);
            layer.tilt_rad = Vector2::zeros();
        }
    }

    /// Drops the empty layers underneath, and moves tower and camera so that the foot is at the origin.
    pub fn stand_at_origin(&mut self) {
        self.add_below(-(self.layers.iter().take_while(|layer| layer.is_empty()).count() as isize));
        let Some(foot) = self.layers.first() else { return };
        let new_from_old = upright(foot.centre_m - Vector3::z() * self.size.thickness_m / 2.0, foot.yaw_rad).inverse();
        self.move_layers(&new_from_old);
        self.camera.table_from_camera = new_from_old * self.camera.table_from_camera;
    }

    /// Only the layers within `reach` of one, or one more to keep even layers even, and the first one's number.
    pub fn neighbourhood(&self, layer: usize, reach: usize) -> (Self, usize) {
        let first = layer.saturating_sub(reach) / 2 * 2;
        let layers = self.layers[first..self.layers.len().min(layer + reach + 1)].to_vec();
        (Self { layers, platter_poses: self.platter_poses.clone(), ..*self }, first)
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        (0..self.layers.len()).flat_map(|layer| (0..SLOTS_PER_LAYER).map(move |index| Slot::new(layer, index)))
    }

    pub fn filled_slots(&self) -> impl Iterator<Item = Slot> + '_ {
        self.slots().filter(|&slot| self.block(slot).present)
    }

    pub fn filled(&self) -> SlotSet {
        self.filled_slots().map(bit).sum()
    }

    /// Fills exactly these slots. One that is emptied forgets where its block lay.
    pub fn fill(&mut self, filled: SlotSet) {
        for slot in self.slots() {
            let block = self.block_mut(slot);
            *block = if filled & bit(slot) == 0 { Block::default() } else { Block { present: true, ..*block } };
        }
    }

    pub fn block(&self, slot: Slot) -> &Block {
        &self.layers[slot.layer].blocks[slot.index]
    }

    pub fn block_mut(&mut self, slot: Slot) -> &mut Block {
        &mut self.layers[slot.layer].blocks[slot.index]
    }

    /// In the platter frame.
    pub fn block_pose(&self, slot: Slot) -> Pose {
        let block = self.block(slot);
        let within = Vector3::new(block.along_m, slot.side() * self.spacing_m + block.across_m, 0.0);
        self.layers[slot.layer].pose(slot.layer) * upright(within, block.yaw_rad)
    }

    pub fn camera_from_platter(&self, picture: usize) -> Pose {
        self.camera.table_from_camera.inv_mul(&self.platter_poses[picture].table_from_platter())
    }

    pub fn is_block_like(&self) -> bool {
        (0.1..0.4).contains(&(self.size.thickness_m / self.size.length_m))
    }

    /// How many times as far out of line as usual the layers lie: from 1 to 3.
    pub fn disorder(&self) -> f64 {
        let filled = self.layers.windows(2).filter(|pair| !pair[0].is_empty() && !pair[1].is_empty());
        let mut steps_m: Vec<_> = filled.map(|pair| (pair[1].centre_m - pair[0].centre_m).xy().norm()).collect();
        steps_m.sort_by(f64::total_cmp);
        steps_m.get(steps_m.len() / 2).map_or(1.0, |step_m| (step_m / USUAL_STEP_M).clamp(1.0, 3.0))
    }

    /// The middle of the tower, in the platter frame.
    pub fn middle_m(&self) -> Point3<f64> {
        self.layers.get(self.layers.len() / 2).map_or_else(Point3::origin, |layer| layer.centre_m.into())
    }

    /// Turns the camera about its own centre, by a rotation vector in its own frame.
    pub fn pan_camera(&mut self, turn_rad: Vector3<f64>) {
        self.camera.table_from_camera.rotation *= UnitQuaternion::new(turn_rad);
    }

    /// The blocks, moved into another frame.
    pub fn tower(&self, frame_from_platter: &Pose) -> Tower {
        let placed = |slot| PlacedBlock { slot, pose: frame_from_platter * self.block_pose(slot) };
        Tower { size: self.size, blocks: self.filled_slots().map(placed).collect() }
    }
}

fn mean_layer(layers: &[Layer]) -> Option<Layer> {
    let first = layers.first()?;
    let share = 1.0 / layers.len() as f64;
    let turn_rad: f64 = layers.iter().map(|layer| wrap_to(layer.yaw_rad - first.yaw_rad, PI)).sum();
    Some(Layer {
        centre_m: layers.iter().map(|layer| layer.centre_m * share).sum(),
        yaw_rad: first.yaw_rad + turn_rad * share,
        tilt_rad: layers.iter().map(|layer| layer.tilt_rad * share).sum(),
        blocks: Default::default(),
    })
}
