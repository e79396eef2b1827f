// The list of findings, and what is said of the chosen note.

const KINDS = ["shift", "deviated", "unplayed", "octave", "slow"];
// A slow start has no correction, so those are listed at first only if there is nothing else.
const listedKinds = new Set(findings.some(correctable) ? KINDS.slice(0, -1) : KINDS);
const isListed = (finding) => listedKinds.has(finding.kind);
const plural = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;

/** The correction in a few words, and the finding in a sentence or two. */
function describe({ kind, note, move, octaves }) {
  if (kind === "unplayed") return ["delete", "Nothing starts at this pitch here. The correction deletes the note."];
  if (kind === "slow") return ["", "The note swells slowly, so its onset is open to opinion. There is no correction."];
  if (kind === "octave") {
    const sung = pitchName(notes[note].pitch + 12 * octaves);
    const side = `${plural(Math.abs(octaves), "octave")} ${octaves > 0 ? "above" : "below"}`;
    return [`to ${sung}`, `The voice sings ${sung}, ${side} the label. The correction moves the note there.`];
  }
  const amount = `${Math.round(1000 * Math.abs(move))} ms`;
  const brief = `${move > 0 ? "+" : "−"}${amount}`;
  if (kind === "shift") {
    const fault = `Every label is ${amount} ${move > 0 ? "early" : "late"}.`;
    return [brief, `${fault} The correction moves them all, and the other findings assume it.`];
  }
  const fault = `The sound starts ${amount} ${move > 0 ? "after" : "before"} the label.`;
  return [brief, `${fault} The correction moves the note there and keeps its length.`];
}

function element(tag, text, kind) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (kind) made.style.setProperty("--kind", colour(kind));
  return made;
}

function buildKinds() {
  for (const kind of KINDS) {
    const count = findings.filter((finding) => finding.kind === kind).length;
    if (!count) continue;
    const chip = $("kinds").appendChild(element("button", `${kind} ${count}`, kind));
    chip.ariaPressed = listedKinds.has(kind);
    chip.onclick = () => {
      if (!listedKinds.delete(kind)) listedKinds.add(kind);
      chip.ariaPressed = listedKinds.has(kind);
      buildList();
      refreshPanel();
    };
  }
}

function buildList() {
  $("list").replaceChildren();
  for (const finding of findings.filter(isListed)) {
    const note = notes[finding.note];
    const cells = [note ? clockText(note.onset) : "all", finding.kind, note ? pitchName(note.pitch) : "", describe(finding)[0]];
    finding.row = $("list").appendChild(element("li", "", finding.kind));
    finding.row.append(...cells.map((text) => element("span", text)));
    finding.row.onclick = () => showFinding(finding);
  }
}

function refreshPanel() {
  const { note, finding } = view;
  const offered = findings.filter(correctable);
  const canDecide = Boolean(finding && correctable(finding));
  for (const listed of findings.filter(isListed)) {
    listed.row.dataset.decision = listed.decision ?? "";
    listed.row.ariaCurrent = listed === finding;
  }
  $("progress").textContent = `${offered.filter((one) => one.decision).length} of ${offered.length} decided`;
  $("accept-rest").disabled = !offered.some((one) => isListed(one) && !one.decision);
  $("panel").hidden = !note && !findings.length;
  $("findings").hidden = $("steps").hidden = !findings.length;
  $("hear-corrected").hidden = $("decision").hidden = !canDecide;
  $("accept").ariaPressed = finding?.decision === "accepted";
  $("reject").ariaPressed = finding?.decision === "rejected";
  if (note) {
    const place = finding && finding === fileShift ? "the whole file" : `${pitchName(note.pitch)} at ${clockText(note.onset, 3)}`;
    $("heading").textContent = finding ? `${finding.kind[0].toUpperCase()}${finding.kind.slice(1)}: ${place}` : place;
    const facts = `MIDI pitch ${Number(note.pitch.toFixed(2))}, ${Math.round(1000 * (note.offset - note.onset))} ms long.`;
    $("explanation").textContent = finding ? describe(finding)[1] : facts;
  }
  drawPartials(note);
  redraw();
}

function showFinding(finding) {
  stop();
  const note = notes[finding.note] ?? notes[0];
  const { onset } = current[note.index];
  Object.assign(view, { note, finding, cursor: onset });
  const span = Math.min(view.span, 10);
  const inView = span === view.span && onset > view.start + 0.1 * span && onset < view.start + 0.8 * span;
  if (!inView) setView(onset - 0.4 * span, span);
  refreshPanel();
  finding.row.scrollIntoView({ block: "nearest" });
}

function showNote(note) {
  Object.assign(view, { note, finding: note.findings.find(isListed) ?? note.findings[0] ?? null });
  refreshPanel();
  view.finding?.row?.scrollIntoView({ block: "nearest" });
}

/** Goes to the next finding in the list, or with -1 the one before, from the chosen finding or note. */
function step(direction) {
  const beyond = (finding, i) =>
    direction * (view.finding ? i - findings.indexOf(view.finding) : (finding.note ?? -1) - view.note.index) > 0;
  const ahead = findings.filter((finding, i) => isListed(finding) && beyond(finding, i));
  if (ahead.length) showFinding(ahead.at(direction > 0 ? 0 : -1));
}

/** Giving the same answer again takes it back. */
function answer(decision) {
  const { finding } = view;
  if (!finding || !correctable(finding)) return;
  decide([finding], finding.decision === decision ? null : decision);
  refreshPanel();
  if (finding.decision) step(1);
}

/** Plays the surroundings of the chosen note, with or without the chosen correction. */
function hear(corrected) {
  const { note, finding } = view;
  if (!note) return;
  const played = correctAll((one) => (one === finding ? corrected : accepted(one)));
  const { onset, offset } = correct(note, (one) => one === fileShift);
  play(onset - 1, Math.min(offset, onset + 1.5) + (finding && finding === fileShift ? 4 : 0.5), played);
}

