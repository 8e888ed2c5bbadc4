// What the server sends and takes. Only the type checker reads this file; `web/src/view.rs` is the other side.

export type Vector = [number, number, number];
export type Point = [number, number];
export type Pose = { translation: Vector; rotation: [number, number, number, number] };
export type Slot = { layer: number; slot: number };
export type Block = { slot: Slot; pose: Pose };
export type Size = { length_m: number; width_m: number; thickness_m: number };

export type Identity = { colour: string | null; mark: string | null };
export type Bet = "red" | "black" | "odd" | "even" | { number: number } | { fells: number };
export type Stake = { player: number; on: Bet; chips: number };

export type Camera = {
  table_from_camera: Pose;
  intrinsics: {
    width_px: number;
    height_px: number;
    focal_px: Point;
    centre_px: Point;
    distortion: [number, number, number, number, number];
  };
};

export type GameEvent = {
  time_s: number;
  kind: "move" | "call" | "fault";
  number: number | null;
  title: string;
  text: string;
  why: string | null;
};
export type Question = { id: number; text: string; options: string[] };

export type Story = {
  players: { name: string; robot: boolean }[];
  simulated: boolean;
  camera: Camera;
  size: Size;
  blocks: Block[];
  variant: string;
  colours: string[];
  marks: string[];
  fuse_s: number | null;
  identities: [Slot, Identity][];
  /** In words, and its colour. */
  demand: [string, string | null] | null;
  bank: { chips: number[]; open: Stake[]; riding: Stake[] } | null;
  began_s: number | null;
  stands_until_s: number | null;
  turn: number | null;
  turns: number;
  doing: string;
  decision: { attempt: { take: Slot } | null; candidates: { slot: Slot; p_loose: number }[]; reason: string } | null;
  decided_now: boolean;
  push: { slot: Slot; verdict: string; force_n: number; curve: Point[] } | null;
  call: string | null;
  events: GameEvent[];
  held: boolean;
  fault: string | null;
  questions: Question[];
  loser: number | null;
  ending: { end: string; loser: number | null } | null;
  scoreboard: { wins: [string, number][]; line: string } | null;
};

export type Region = { x_px: number; y_px: number; width_px: number; height_px: number; shrink: number };
/** `jpeg` is in base 64, and null for a shot that the page has. */
export type Shot = { id: number; region: Region; table_angle_rad: number; jpeg: string | null };

export type Felt = {
  block: number;
  forces_n: number[];
  travel_m: number;
  others_moved_m: number;
  loose: boolean | null;
};
export type Seat = {
  stage: "watching" | "choosing" | "busy" | "holding";
  blocks: Block[];
  takes: number[];
  places: Block[];
  felt: Felt | null;
};

export type Timeline = { length_s: number; marks: GameEvent[]; read: boolean; trouble: string | null };
export type Invitation = { address: string; rows: string[] };

export type View = {
  role: "operator" | "guest";
  invitation: Invitation | null;
  story_id: number;
  /** Null when the page has it. */
  story: Story | null;
  /** Each force is its age in milliseconds and its size in millinewtons. */
  now: { time_s: number; forces: Point[] };
  shots: Shot[];
  seat: Seat | null;
  hurry: boolean | null;
  timeline: Timeline | null;
};

export type Wish = { tap: number } | { take: number } | { place: Slot };
export type Order =
  | "resume"
  | "resign"
  | "end_game"
  | "turn_table"
  | "hint"
  | { answer: { question: number; option: number } }
  | { correct_tower: boolean[][] }
  | { correct_turn: number }
  | { correct_block: [Slot, Identity] }
  | { stake: Stake }
  | { hurry: boolean }
  | { wish: Wish };

export type Advice = { reason: string; layers: string[]; withheld: number; png: string };
