// A reporter for `node --test`. It writes the results in Jest's shape, with the lines that ran.
import { readdirSync, readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const OUTSIDE = "";
const nameOf = (file) => relative(process.env.EEEBOT_TREE, file);
const isFile = (data) => data.nesting === 0 && resolve(data.name) === data.file;

export default async function* report(events) {
  const files = new Map();
  const titles = [];
  let file, timer;
  for await (const { type, data } of events) {
    if (type === "test:dequeue" && isFile(data)) {
      const [name, now] = [nameOf(data.file), Date.now()];
      file = { name, status: "passed", message: "", assertionResults: [], startTime: now, endTime: now };
      files.set(name, file);
      clearTimeout(timer);
      timer = setTimeout(stop, Number(process.env.EEEBOT_FILE_SECONDS) * 1000, file).unref();
    } else if (type === "test:stderr" && file) {
      file.message = (file.message + data.message).slice(-4000);
    } else if (type === "test:start") {
      titles[data.nesting] = data.name;
    } else if (type === "test:pass" || type === "test:fail") {
      const own = (isFile(data) && files.get(nameOf(data.file))) || file;
      if (own) note(own, data, titles.slice(0, data.nesting));
    }
  }
  yield JSON.stringify({ testResults: [...files.values()], lines: linesBy(files) });
}

// Since Node 24, `--test-timeout` ends neither a busy loop nor a file that never exits.
function stop(file) {
  Object.assign(file, { status: "failed", ending: "hung" });
  for (const pid of readdirSync("/proc").filter(Number)) {
    try {
      const parent = readFileSync(`/proc/${pid}/status`, "utf8").match(/^PPid:\s*(\d+)/m)[1];
      if (Number(parent) === process.pid) process.kill(Number(pid), "SIGKILL");
    } catch {} // It has just ended.
  }
}

function note(file, data, ancestorTitles) {
  const error = data.todo ? undefined : data.details.error;
  const message = String(error?.cause?.stack ?? error?.cause ?? error?.message ?? "");
  const isWhole = isFile(data) || data.details.type === "suite";
  file.endTime = Date.now();
  if (error) file.status = "failed";
  if (isWhole && error && error.failureType !== "subtestsFailed") {
    file.ending ??= file.assertionResults.length ? "crashed" : "uncollectable";
    file.message += message;
  } else if (!isWhole || (isFile(data) && !error)) {
    const status = data.skip || data.todo ? "skipped" : error ? "failed" : "passed";
    const title = isFile(data) ? "(the file)" : data.name;
    file.assertionResults.push({ ancestorTitles, title, status, failureMessages: [message] });
  }
}

// By file of tests and then by path. It is null if a loader changed the source on its way.
function linesBy(files) {
  const folder = process.env.NODE_V8_COVERAGE;
  if (!folder || !files.size) return null;
  const lines = { [OUTSIDE]: {} };
  const endOf = (name) => Number(name.split("-")[2]);
  let ran = {}; // A test's child processes end before it does.
  try {
    for (const name of readdirSync(folder).sort((a, b) => endOf(a) - endOf(b))) {
      let owner;
      for (const script of JSON.parse(readFileSync(`${folder}/${name}`)).result) {
        const path = script.url.startsWith("file:") ? nameOf(fileURLToPath(script.url)) : "..";
        if (files.has(path) && !lines[path]) owner = path;
        if (files.has(path) || /^\.\.|(^|\/)node_modules\//.test(path)) continue;
        addLines(script, (lines[OUTSIDE][path] ??= new Set()), (ran[path] ??= new Set()));
      }
      if (owner) [lines[owner], ran] = [ran, {}];
    }
  } catch {
    return null;
  }
  for (const byPath of Object.values(lines)) {
    for (const path in byPath) byPath[path] = [...byPath[path]].sort((a, b) => a - b);
  }
  return lines;
}

const [IDLE, AT_IMPORT, CALLED] = [1, 2, 3];

function addLines(script, atImport, called) {
  const source = readFileSync(fileURLToPath(script.url), "utf8");
  if (script.functions[0].ranges[0].endOffset !== source.length) throw new Error("transformed");
  const marks = new Uint8Array(source.length);
  script.functions.forEach(({ ranges }, index) => {
    for (const { startOffset, endOffset, count } of ranges) {
      marks.fill(count ? (index ? CALLED : AT_IMPORT) : IDLE, startOffset, endOffset);
    }
  });
  let start = 0;
  source.split("\n").forEach((line, index) => {
    const first = line.search(/[^\s})\];,]/);
    const own = marks.subarray(start + first, start + line.length);
    if (first >= 0 && own[0] === AT_IMPORT) atImport.add(index + 1);
    if (first >= 0 && own[0] !== IDLE && own.includes(CALLED)) called.add(index + 1);
    start += line.length + 1;
  });
}
