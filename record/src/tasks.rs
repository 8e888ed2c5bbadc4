//! An owner's list of tasks for truth or dare: lines of text, or a spreadsheet.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use calamine::Reader;
use referee::{Task, TaskFor};
use tower::files::{self, FileError};
use tower::{Colour, Mark};

const LARGEST_BYTES: u64 = 5_000_000;
const MOST_TASKS: usize = 2000;
const LONGEST_CHARACTERS: usize = 500;
const WORKBOOKS: [&str; 4] = ["xlsx", "xlsm", "xls", "ods"];
const NUMBER_HEADINGS: [&str; 7] = ["number", "no", "nr", "#", "block", "colour", "color"];
const TASK_HEADINGS: [&str; 7] = ["task", "tasks", "text", "question", "truth", "dare", "truth or dare"];
const ANSWER_HEADINGS: [&str; 4] = ["answer", "robot", "robot's answer", "robot answer"];

#[derive(Debug, thiserror::Error)]
pub enum TasksError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} cannot be read as a spreadsheet: {cause}. Save it again, or as CSV.", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("{}, line {line}: {problem}", path.display())]
    Line { path: PathBuf, line: usize, problem: Problem },
    #[error("{} has {count} tasks. Give from 1 to {MOST_TASKS}, each on a line or a row of its own.", path.display())]
    Count { path: PathBuf, count: usize },
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("`{0}` is neither a block's number, up to 99, nor a colour. Correct it, or leave it out.")]
    NoSuchBlock(String),
    #[error("the task is over {LONGEST_CHARACTERS} characters long. Shorten it.")]
    TooLong,
    #[error("some letters cannot be read. Save the file as UTF-8.")]
    Encoding,
}

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Block,
    Task,
    Answer,
    Other,
}

pub fn load(path: &Path) -> Result<Vec<Task>, TasksError> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let unreadable = |cause: &dyn ToString| TasksError::Unreadable { path: path.into(), cause: cause.to_string() };
    let rows = if WORKBOOKS.contains(&ending.as_str()) {
        workbook_rows(files::read_bytes(path, LARGEST_BYTES)?).map_err(|cause| unreadable(&cause))?
    } else if ending == "csv" || ending == "tsv" {
        table_rows(&files::read_text(path, LARGEST_BYTES)?).map_err(|cause| unreadable(&cause))?
    } else {
        files::read_text(path, LARGEST_BYTES)?
            .lines()
            .map(|line| line.split('\t').map(String::from).collect())
            .collect()
    };
    let tasks = tasks_in(&rows).map_err(|(line, problem)| TasksError::Line { path: path.into(), line, problem })?;
    let count = tasks.len();
    if (1..=MOST_TASKS).contains(&count) { Ok(tasks) } else { Err(TasksError::Count { path: path.into(), count }) }
}

fn workbook_rows(bytes: Vec<u8>) -> Result<Vec<Vec<String>>, calamine::Error> {
    let sheet = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?.worksheet_range_at(0).transpose()?;
    Ok(sheet.unwrap_or_default().rows().map(|row| row.iter().map(ToString::to_string).collect()).collect())
}

/// A list with one column is not split at its sentences' commas, which differ in number from row to row.
fn table_rows(text: &str) -> csv::Result<Vec<Vec<String>>> {
    let split = |delimiter: u8| -> csv::Result<Vec<Vec<String>>> {
        let mut table = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text.as_bytes());
        table.records().map(|row| Ok(row?.iter().map(String::from).collect())).collect()
    };
    for delimiter in *b"\t;," {
        let rows = split(delimiter)?;
        if 2 * rows.iter().filter(|row| row.len() > 1).count() > rows.len() {
            return Ok(rows);
        }
    }
    split(0)
}

fn tasks_in(rows: &[Vec<String>]) -> Result<Vec<Task>, (usize, Problem)> {
    let tidy = |cell: &String| {
        cell.split(|letter: char| letter.is_whitespace() || letter.is_control())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let rows = (1..).zip(rows.iter().map(|row| Vec::from_iter(row.iter().map(tidy))));
    let mut rows: Vec<(usize, Vec<String>)> = rows.filter(|(_, row)| row.iter().any(|cell| !cell.is_empty())).collect();
    // A title may stand above the headings.
    let headings = rows.iter().take(3).position(|(_, row)| row.iter().any(|cell| heading(cell) == Column::Task));
    let columns: Vec<_> = match headings {
        Some(at) => rows.drain(..=at).next_back().iter().flat_map(|(_, row)| row).map(|cell| heading(cell)).collect(),
        None if rows.iter().any(|(_, row)| row.len() > 1 && block_in(&row[0]).is_some()) => {
            vec![Column::Block, Column::Task, Column::Answer]
        }
        None => vec![Column::Task, Column::Answer],
    };
    let mut tasks = Vec::new();
    for (line, row) in &rows {
        let cells = |wanted: Column| {
            row.iter().zip(&columns).filter(move |(cell, column)| **column == wanted && !cell.is_empty())
        };
        let named = cells(Column::Block).next().map(|(cell, _)| cell);
        // A line of text among those that name their blocks.
        let alone = named.filter(|cell| row.len() == 1 && block_in(cell).is_none());
        let block =
            named.filter(|_| alone.is_none()).map(|cell| block_in(cell).ok_or(Problem::NoSuchBlock(cell.clone())));
        let (block, answer) = (block.transpose().map_err(|problem| (*line, problem))?, cells(Column::Answer).next());
        for text in cells(Column::Task).map(|(cell, _)| cell).chain(alone) {
            tasks.push(task(block, text, answer.map(|(cell, _)| cell.clone())).map_err(|problem| (*line, problem))?);
        }
    }
    Ok(tasks)
}

/// Text may name its own block, as in `7. Sing` or `red: Sing`.
fn task(block: Option<TaskFor>, text: &str, answer: Option<String>) -> Result<Task, Problem> {
    let text = text.strip_prefix(['-', '*', '•']).and_then(|rest| rest.strip_prefix(' ')).unwrap_or(text);
    let split = [". ", ") ", ": ", " - ", " – "]
        .iter()
        .filter_map(|&gap| text.split_once(gap))
        .min_by_key(|(key, _)| key.len());
    let named = split.and_then(|(key, rest)| Some((block_in(key)?, rest))).filter(|_| block.is_none());
    let (block, text) = named.unwrap_or((block.unwrap_or(TaskFor::Any), text));
    let all = || [text].into_iter().chain(answer.as_deref());
    if all().any(|part| part.contains(char::REPLACEMENT_CHARACTER)) {
        return Err(Problem::Encoding);
    }
    if all().any(|part| part.chars().count() > LONGEST_CHARACTERS) {
        return Err(Problem::TooLong);
    }
    Ok(Task { block, text: text.into(), answer })
}

fn heading(cell: &str) -> Column {
    let name = cell.to_lowercase().replace('’', "'");
    let kinds =
        [(Column::Block, &NUMBER_HEADINGS[..]), (Column::Task, &TASK_HEADINGS), (Column::Answer, &ANSWER_HEADINGS)];
    kinds
        .iter()
        .find(|(_, names)| names.contains(&name.trim_end_matches(['.', ':'])))
        .map_or(Column::Other, |kind| kind.0)
}

fn block_in(cell: &str) -> Option<TaskFor> {
    let number = cell.trim_start_matches('#').trim_end_matches(['.', ')', ':']).parse().ok();
    number
        .filter(|&number| number <= Mark::HIGHEST_NUMBER)
        .map(TaskFor::Number)
        .or(Colour::named(cell).map(TaskFor::Colour))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, bytes: &[u8]) -> Result<Vec<(TaskFor, String)>, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
        let tasks = load(&folder.path().join(name)).map_err(|error| error.to_string())?;
        Ok(tasks.into_iter().map(|task| (task.block, task.text)).collect())
    }

    #[test]
    fn a_list_reads_the_same_however_it_was_saved() {
        let wanted = [
            (TaskFor::Number(7), "Sing, then bow"),
            (TaskFor::Colour(Colour::Red), "Hop"),
            (TaskFor::Any, "10 push-ups"),
        ];
        let saved: [(&str, &[u8]); 6] = [
            ("a.txt", b"\xEF\xBB\xBF7. Sing, then bow\r\n\r\nRed: Hop\r\n- 10 push-ups"),
            ("a.txt", b"7\tSing, then bow\nred\tHop\n10 push-ups\n"),
            ("a.csv", b"7,\"Sing,\nthen bow\"\nred,Hop\n,10 push-ups\n"),
            ("a.CSV", b"Party;;\nNotes;Task;No.\nloud;Sing, then bow;7\n;Hop;red\n;10 push-ups;\n;;\n"),
            ("a.csv", b"Task\n7) Sing, then bow\nred - Hop\n10 push-ups\n"),
            ("a.xlsx", include_bytes!("../../tests/cases/tasks.xlsx")),
        ];
        for (name, bytes) in saved {
            assert_eq!(read(name, bytes).unwrap(), wanted.map(|(block, text)| (block, text.to_owned())), "{bytes:?}");
        }
    }

    #[test]
    fn a_bad_list_is_refused_with_its_cause() {
        let cases: [(&str, &[u8], &str); 4] = [
            ("a.txt", b"\n \n", "has 0 tasks"),
            ("a.csv", b"1,Sing\n200,Hop", "line 2: `200` is neither"),
            ("a.txt", b"Sing\nCaf\xE9", "line 2: some letters"),
            ("a.xlsx", b"Sing", "cannot be read as a spreadsheet"),
        ];
        for (name, bytes, cause) in cases {
            assert!(read(name, bytes).is_err_and(|message| message.contains(cause)), "{cause}");
        }
    }
}
