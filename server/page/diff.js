// A unified diff, file by file. Every line is shown, and a hunk's lines are counted, so none can pass for a heading.

import { element, pieces } from "./text.js";

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const HEADING = /^(added|removed|changed|diff) /;

export const isDiff = (text) => /^--- .*\n\+\+\+ .*\n@@ -\d/m.test(text);

function splitFiles(text) {
  const files = [];
  let removals = 0;
  let additions = 0;
  for (const line of text.replace(/\n$/, "").split("\n")) {
    const file = files.at(-1);
    const hunk = line.match(HUNK);
    if (removals > 0 || additions > 0) {
      if (!/^[+\\]/.test(line)) removals--;
      if (!/^[-\\]/.test(line)) additions--;
      file.lines.push({ line, tag: { "+": "ins", "-": "del" }[line[0]] ?? "div" });
    } else if (!file || HEADING.test(line) || (line.startsWith("--- ") && file.hasHunk)) {
      files.push({ heading: line, lines: [] });
    } else {
      file.lines.push({ line, tag: "div", style: "quiet" });
      if (hunk) [removals, additions, file.hasHunk] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1), true];
    }
  }
  return files;
}

// Code is read from left to right, whatever its letters, so no direction mark has a use in it.
const code = (line) => pieces(line, "\n");

export function diffView(text) {
  return element("div", { class: "diff", dir: "ltr" }, splitFiles(text).map(({ heading, lines }) =>
    element("div", { class: "file" },
      element("div", { class: "heading" }, code(heading)),
      lines.map(({ line, tag, style }) => element(tag, { class: style }, code(line))))));
}
