//! A scratch folder to run the command in.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const NEXUSGEN: &str = env!("CARGO_BIN_EXE_nexusgen");

/// A small metered API, which tests vary by replacing parts of its text.
pub const SHOP: &str = "\
openapi: 3.1.0
info: {title: Nexus Exchange Shop, version: 1.0.0}
security: [{hmacAuth: []}]
paths:
  /fills:
    get:
      operationId: fetchFills
      tags: [account]
      x-nexus-rate-limit-weight: 1
      parameters:
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        '200':
          description: The fills.
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Fill'}}}}
  /orders/batch:
    post:
      operationId: createOrders
      tags: [trading]
      x-nexus-rate-limit-class: trading
      x-nexus-rate-limit-weight-formula: 1 + floor(order_count / 40)
      requestBody:
        required: true
        content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Order'}}}}
      responses: {'204': {description: Placed.}}
  /time:
    get: {operationId: fetchTime, security: [], responses: {'204': {description: Up.}}}
components:
  securitySchemes:
    hmacAuth: {type: apiKey, in: header, name: X-API-Key}
  schemas:
    Side: {type: string, enum: [Buy, Sell]}
    Fill:
      type: object
      required: [id]
      properties:
        id: {type: string}
        at: {type: string, format: date-time}
        side: {$ref: '#/components/schemas/Side'}
    Order:
      type: object
      required: [size]
      properties:
        size: {type: integer}
        note: {type: string}
";

/// [`SHOP`] with one part of its text replaced.
pub fn shop_with(old: &str, new: &str) -> String {
    assert!(SHOP.contains(old), "the document has no `{old}`");
    SHOP.replacen(old, new, 1)
}

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with [`SHOP`] in `api.yaml`, and settings that generate it into `out`, then `more`.
    pub fn shop(more: &str) -> Self {
        let project = Self::new();
        project.write("api.yaml", SHOP);
        project.write(
            "nexusgen.toml",
            format!("spec = 'api.yaml'\nout = 'out'\n{more}"),
        );
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every file below `folder`, by its path from there.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let (root, mut files) = (self.path(folder), BTreeMap::new());
        let mut folders = vec![root.clone()];
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
            {
                if path.is_dir() {
                    folders.push(path);
                } else {
                    let name = path
                        .strip_prefix(&root)
                        .unwrap()
                        .to_str()
                        .unwrap()
                        .replace('\\', "/");
                    files.insert(
                        name,
                        String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
                    );
                }
            }
        }
        files
    }

    /// The code below `folder`, without the comments that hold checksums.
    pub fn code(&self, folder: &str) -> String {
        let files = self.files(folder);
        let lines = files.values().flat_map(|content| content.lines());
        lines
            .filter(|line| !line.contains("SHA-256"))
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.0.path())
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.command(NEXUSGEN)
            .args(arguments)
            .output()
            .unwrap()
            .into()
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Run {
        let mut command = self.command(NEXUSGEN);
        command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Runs the command under limits that the shell sets, such as `ulimit -t 10`.
    #[cfg(unix)]
    pub fn run_under(&self, limits: &str, arguments: &[&str]) -> Run {
        let script = format!("ulimit -c 0; {limits}; exec \"$0\" \"$@\"");
        self.command("sh")
            .args(["-c", &script, NEXUSGEN])
            .args(arguments)
            .output()
            .unwrap()
            .into()
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, part: &str) -> Self {
        assert!(
            self.stdout.contains(part),
            "no `{part}` in:\n{}",
            self.stdout
        );
        self
    }

    /// Asserts that the input was refused with a message that has each of `parts`.
    #[track_caller]
    pub fn refuses(self, parts: &[&str]) {
        for part in parts {
            assert!(
                self.stderr.contains(part),
                "no `{part}` in:\n{}",
                self.stderr
            );
        }
        self.exits(2);
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
