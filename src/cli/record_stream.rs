//! `lookup --input`: whole records. JSON Lines are answered one by one, and any other format as a whole.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use textjoin::{Answer, ErrorKind, FileFormat, Format, Location, Monitor, Source, SourceFile, Stored};

use super::args::LookupArgs;
use super::session::{Output, Session};
use super::sources::{parse_delimiter, parse_header_line};
use super::{Result, failed, usage};

/// The most bytes of a line.
const LONGEST_LINE: usize = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

impl Session<'_> {
    pub(super) fn lookup_records(
        &self,
        mut stored: Stored,
        input: &Path,
        args: &LookupArgs,
        output: Output,
    ) -> Result<()> {
        let is_stdin = input == Path::new(SourceFile::STDIN);
        let is_json = || starts_as_json(&self.terminal.monitor).map(|is_json| is_json.then_some(FileFormat::JsonLines));
        let format = if is_stdin && args.input_format.is_none() { is_json()? } else { args.input_format };
        let mut source = Source::file_as(input, format)?;
        if let Location::File(file) = &mut source.location {
            file.encoding = args.encoding.as_deref().map(SourceFile::encoding_name).transpose()?.map(str::to_owned);
            file.delimiter = args.delimiter.as_deref().map(parse_delimiter).transpose()?;
            file.header_line = args.header_line.as_deref().map(parse_header_line).transpose()?;
            (file.quoting, file.sheet) = (args.quoting, args.sheet.clone());
            let wants_json = args.output.format.or_else(|| Format::of_file(args.output.output.as_deref()?));
            let is_plain =
                file.format == FileFormat::JsonLines && !file.gzipped && file.encoding.is_none() && !input.is_dir();
            if is_plain && args.emit.is_none() && wants_json.is_none_or(|format| format == Format::Jsonl) {
                let open = || {
                    File::open(input)
                        .map_err(|error| usage(format!("cannot read {}: {}", input.display(), error.kind())))
                };
                let lines = if is_stdin { lines_of(io::stdin()) } else { lines_of(open()?) };
                // Only the other end of a pipe can send a line again. A file is better run again as a whole.
                let outlasts_failures = is_stdin || !input.is_file();
                return self.answer_lines(&mut stored, &lines, args.scores, outlasts_failures, output);
            }
        }
        let answers = stored.lookup_rows(&source)?;
        self.finish(
            output,
            if args.emit.is_some() { Stored::candidates(&answers) } else { Stored::answers(&answers, args.scores) },
            || None,
        )
    }

    fn answer_lines(
        &self,
        stored: &mut Stored,
        lines: &Lines,
        shows_nearest: bool,
        outlasts_failures: bool,
        mut output: Output,
    ) -> Result<()> {
        let (mut number, mut bad_lines, mut failure) = (0, 0, None);
        let answer_all = |out: &mut dyn io::Write| {
            while let Some(line) = next(lines, &self.terminal.monitor).map_err(io::Error::other)? {
                let line = line.map_err(|error| io::Error::other(failed(format!("cannot read --input: {error}"))))?;
                number += 1;
                let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line);
                let answer = match std::str::from_utf8(line) {
                    _ if line.len() >= LONGEST_LINE - BYTE_ORDER_MARK.len() => {
                        Err(usage("the line has 16 MB or more. Shorten it"))
                    }
                    Ok(line) if line.trim().is_empty() => continue,
                    Ok(line) if !line.contains('\0') => stored.lookup_json(line),
                    _ => Err(usage("the line is not UTF-8. Send UTF-8, or name a file's --encoding")),
                };
                self.terminal.monitor.check().map_err(io::Error::other)?;
                match &answer {
                    Ok(_) => failure = None,
                    Err(error) if error.kind() == ErrorKind::Usage => {}
                    Err(error) if outlasts_failures => failure = Some(error.clone()),
                    Err(error) => return Err(io::Error::other(error.clone())),
                }
                bad_lines += u64::from(answer.is_err());
                out.write_all(Answer::json_line(answer.as_ref(), number, shows_nearest).as_bytes())?;
                out.flush()?;
            }
            Ok(())
        };
        output.destination.take().map_or(Ok(()), |destination| destination.write(answer_all))?;
        if bad_lines > 0 {
            self.terminal.monitor.warn(format!("{bad_lines} line(s) got an error in place of an answer"));
        }
        // A failure from which the database never recovered is also that of the command.
        failure.map_or_else(|| self.finish(output, Stored::answers(&[], false), || None), Err)
    }
}

type Lines = Receiver<io::Result<Vec<u8>>>;

/// Reads on a thread of its own, so that a signal is heeded while no line comes. A line is cut at [`LONGEST_LINE`].
fn lines_of(input: impl Read + Send + 'static) -> Lines {
    let (sender, lines) = mpsc::sync_channel(1);
    let mut input = BufReader::new(input);
    let mut read_line = move || {
        let mut line = Vec::new();
        if input.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut line)? == LONGEST_LINE
            && !line.ends_with(b"\n")
        {
            input.skip_until(b'\n')?;
        }
        Ok(Some(line).filter(|line| !line.is_empty()))
    };
    std::thread::spawn(move || std::iter::from_fn(|| read_line().transpose()).try_for_each(|line| sender.send(line)));
    lines
}

/// Looks at the start of standard input, and leaves it there.
fn starts_as_json(monitor: &Monitor) -> Result<bool> {
    let (sender, answer) = mpsc::channel();
    std::thread::spawn(move || {
        let is_json = |start: &[u8]| {
            start
                .strip_prefix(BYTE_ORDER_MARK)
                .unwrap_or(start)
                .trim_ascii_start()
                .first()
                .is_none_or(|byte| *byte == b'{')
        };
        sender.send(io::stdin().lock().fill_buf().is_ok_and(is_json))
    });
    Ok(next(&answer, monitor)?.unwrap_or_default())
}

/// Waits for the next message, unless the command is stopped first. There is none once the sender has gone.
pub(super) fn next<T>(messages: &Receiver<T>, monitor: &Monitor) -> Result<Option<T>> {
    loop {
        monitor.check()?;
        match messages.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) => {}
            received => return Ok(received.ok()),
        }
    }
}
