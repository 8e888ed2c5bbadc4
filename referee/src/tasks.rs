//! What a player must tell or do for a block, in truth or dare.

use serde::{Deserialize, Serialize};
use tower::{Colour, Identity, Mark};

/// Each with what the robot says to it.
const BUILT_IN: [(&str, &str); 18] = [
    ("What is the best thing that you ate this week?", "A few watts, served cold."),
    ("Walk round the table like a penguin.", "I am bolted down, so please imagine the waddle."),
    ("What were you afraid of when you were small?", "The edge of the table. I still am."),
    ("Hum a tune until someone names it.", "You have been hearing it. It is my servos."),
    ("Which animal would you be for a day?", "An octopus, for the other seven arms."),
    ("Say something kind about the player on your left.", "They have very steady hands."),
    ("What is the silliest thing that you have ever lost?", "My calibration, when someone sneezed."),
    ("Stand on one leg until your next turn.", "I have stood on one leg since I was built."),
    ("Where would you go if you could leave now?", "To the other side of the tower. I hear that it is lovely."),
    ("Tell a joke.", "Why did the block leave the tower? It was under no pressure to stay."),
    ("Which chore do you put off the longest?", "Taking the bottom block."),
    ("Say your name backwards, three times fast.", "Tobor, tobor, tobor."),
    ("What are you secretly good at?", "Keeping perfectly still."),
    ("Pull your funniest face.", "This is the only one that I have."),
    ("Who was your favourite teacher, and why?", "Gravity. It never let a mistake pass."),
    ("Speak like a pirate until your next turn.", "Arr. I have the hook already."),
    ("What would you do with a day of being invisible?", "Worry the camera."),
    (
        "Make up two lines that rhyme about this game.",
        "I pushed a block, and it came free. The next to wobble won't be me.",
    ),
];
/// For an owner's task that comes with no answer.
const EXCUSES: [&str; 4] = [
    "I would, but I have only the one arm.",
    "Consider it done. I was too quick for you to see.",
    "My answer is Jenga. It is my answer to most things.",
    "I name the next player as my stand-in.",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskFor {
    Number(u8),
    Colour(Colour),
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub block: TaskFor,
    pub text: String,
    /// The robot's.
    pub answer: Option<String>,
}

impl Task {
    /// A task for the block's number comes first, then one for its colour, and then the list's others, which go by
    /// their place in it. `given` counts the tasks so far, and takes a list round.
    pub(crate) fn choose(owners: &[Self], block: Identity, given: usize) -> Self {
        let number = if let Some(Mark::Number(number)) = block.mark { Some(number) } else { None };
        let listed = |wanted: Option<TaskFor>, place: usize| {
            let fitting: Vec<_> = owners.iter().filter(|task| Some(task.block) == wanted).collect();
            fitting.get(place % fitting.len().max(1)).map(|&task| task.clone())
        };
        let place = number.map_or(given, |number| number.saturating_sub(1).into());
        let chosen = listed(number.map(TaskFor::Number), given)
            .or_else(|| listed(block.colour.map(TaskFor::Colour), given))
            .or_else(|| listed(Some(TaskFor::Any), place))
            .or_else(|| owners.get(given % owners.len().max(1)).cloned());
        let (text, answer) = BUILT_IN[place % BUILT_IN.len()];
        let task = chosen.unwrap_or(Self { block: TaskFor::Any, text: text.into(), answer: Some(answer.into()) });
        Self { answer: task.answer.or(Some(EXCUSES[given % EXCUSES.len()].into())), ..task }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_goes_by_number_then_colour_then_place_and_the_robot_always_has_an_answer() {
        let blocks = [TaskFor::Any, TaskFor::Any, TaskFor::Number(7), TaskFor::Colour(Colour::Red)];
        let list: Vec<_> =
            (0..).zip(blocks).map(|(at, block)| Task { block, text: format!("{at}"), answer: None }).collect();
        let choose =
            |list, colour, number| Task::choose(list, Identity { colour, mark: Some(Mark::Number(number)) }, 0);
        let red = Some(Colour::Red);
        assert_eq!(
            [(red, 7), (red, 2), (None, 2)].map(|(colour, number)| choose(&list, colour, number).text),
            ["2", "3", "1"]
        );
        assert_eq!(
            (choose(&list[2..3], None, 9).text.as_str(), choose(&[], None, 10).text.as_str()),
            ("2", "Tell a joke.")
        );
        assert!(choose(&list, None, 1).answer.is_some());
    }
}
