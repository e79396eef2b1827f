// The song, the audit's findings, and what the person has decided. Times are in seconds and pitches are MIDI numbers.

const $ = (id) => document.getElementById(id);
const song = JSON.parse($("data").textContent);
const findings = song.findings ?? [];
const notes = song.notes.map(([onset, offset, pitch], index) => ({ onset, offset, pitch, index, findings: [] }));
const fileShift = findings.find((finding) => finding.kind === "shift");
for (const finding of findings) notes[finding.note]?.findings.push(finding);

const correctable = (finding) => finding.kind !== "slow";
const accepted = (finding) => finding.decision === "accepted";

/** A note with those of its corrections that `applies` picks. */
function correct(note, applies = accepted) {
  let [move, pitch, deleted] = [0, note.pitch, false];
  for (const finding of [...(fileShift ? [fileShift] : []), ...note.findings].filter(applies)) {
    move += finding.move ?? 0;
    pitch += 12 * (finding.octaves ?? 0);
    deleted ||= finding.kind === "unplayed";
  }
  const offset = note.offset + move;
  return { onset: Math.max(0, note.onset + move), offset, pitch, deleted: deleted || offset <= 0, source: note };
}

const correctAll = (applies) => notes.map((note) => correct(note, applies));

/** The notes as they stand, one for each of `notes`. */
let current = [];
let unsaved = false;

/** Decisions outlast a reload, under a key that changes with the labels or the findings. */
const storageKey = (() => {
  let hash = 0;
  for (const letter of JSON.stringify([song.notes, findings])) hash = (Math.imul(hash, 31) + letter.charCodeAt(0)) | 0;
  return `neume ${song.title} ${hash}`;
})();

function restoreDecisions() {
  try {
    JSON.parse(localStorage.getItem(storageKey))?.forEach((decision, i) => (findings[i].decision = decision));
  } catch {
    // A browser may refuse storage to a file.
  }
  current = correctAll();
}

function decide(some, decision) {
  for (const finding of some) finding.decision = decision;
  current = correctAll();
  unsaved = true;
  try {
    localStorage.setItem(storageKey, JSON.stringify(findings.map((finding) => finding.decision)));
  } catch {
    // As above. Leaving the page still asks first.
  }
}

function saveLabels(format) {
  const rows = current
    .filter((note) => !note.deleted)
    .sort((a, b) => a.onset - b.onset || a.pitch - b.pitch)
    .map((note) => [note.onset, note.offset, note.pitch].map((value) => Number(value.toFixed(6))));
  const text =
    format === "json" ? JSON.stringify({ [song.title]: rows }) + "\n" : rows.map((row) => row.join("\t") + "\n").join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = `${song.title}.reviewed.${format}`;
  link.click();
  unsaved = false;
}

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

