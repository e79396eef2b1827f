// The mouse, the keyboard and the buttons, and the start.

function moveCursor(time) {
  const wasPlaying = player.playing;
  stop();
  view.cursor = clamp(time, 0, song.length);
  if (wasPlaying) play(view.cursor);
  redraw();
}

function clickRoll(event) {
  const scale = rollScale();
  const [time, pitch] = [scale.time(event.offsetX), scale.pitch(event.offsetY)];
  const reach = Math.max(0.5, 4 / scale.semitone);
  const hit = current.findLast((note) => note.onset <= time && time <= note.offset && Math.abs(note.pitch - pitch) <= reach);
  moveCursor(hit?.onset ?? time);
  if (hit) showNote(hit.source);
}

/** A drag scrolls, and a click chooses a note or a time. */
$("roll").onpointerdown = (down) => {
  const start = view.start;
  let dragged = false;
  $("roll").setPointerCapture(down.pointerId);
  $("roll").onpointermove = (move) => {
    dragged ||= Math.abs(move.clientX - down.clientX) > 3;
    if (dragged) setView(start - ((move.clientX - down.clientX) / rollScale().width) * view.span);
  };
  $("roll").onpointerup = $("roll").onpointercancel = (up) => {
    $("roll").onpointermove = $("roll").onpointerup = null;
    if (!dragged && up.type === "pointerup") clickRoll(up);
  };
};

$("roll").onwheel = (event) => {
  event.preventDefault();
  const scale = rollScale();
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(clamp(event.deltaY / 100, -0.3, 0.3)), scale.time(event.offsetX));
  else setView(view.start + ((event.deltaX + event.deltaY) / scale.width) * view.span);
};

$("overview").onpointerdown = $("overview").onpointermove = (event) => {
  if (event.buttons) setView((event.offsetX / $("overview").clientWidth) * songEnd - view.span / 2);
};

function acceptRest() {
  decide(findings.filter((finding) => isListed(finding) && correctable(finding) && !finding.decision), "accepted");
  refreshPanel();
}

// Each row is a button's id, what it does, and its keys.
const ACTIONS = [
  ["play", togglePlayback, " "],
  ["zoom-in", () => zoom(1 / 1.5), "+", "="],
  ["zoom-out", () => zoom(1.5), "-"],
  ["zoom-all", () => setView(0, songEnd), "0"],
  ["save", () => saveLabels($("format").value), "s"],
  ["hear", () => hear(false), "l"],
  ["hear-corrected", () => hear(true), "c"],
  ["accept", () => answer("accepted"), "a"],
  ["reject", () => answer("rejected"), "r"],
  ["accept-rest", acceptRest],
  ["previous", () => step(-1), "arrowup"],
  ["next", () => step(1), "arrowdown"],
  [null, () => setView(view.start - view.span / 4), "arrowleft"],
  [null, () => setView(view.start + view.span / 4), "arrowright"],
];
for (const [id, action] of ACTIONS) if (id) $(id).onclick = action;

document.onkeydown = (event) => {
  const forControl = event.target.matches("select, input") && event.key.startsWith("Arrow");
  const found = ACTIONS.find(([, , ...keys]) => keys.includes(event.key.toLowerCase()));
  if (!found || forControl || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (event.key === " ") document.activeElement.blur(); // Or its release would press the last button clicked.
  found[1]();
};

window.onbeforeunload = (event) => {
  if (unsaved) event.preventDefault();
};
new ResizeObserver(refreshPanel).observe($("roll"));

document.title = $("title").textContent = song.title;
$("summary").textContent = plural(notes.length, "note") + (song.findings ? `, ${plural(findings.length, "finding")}` : "");
restoreDecisions();
buildKinds();
buildList();
setView((notes[0]?.onset ?? 0) - 1);
const opening = findings.find((finding) => isListed(finding) && !finding.decision) ?? findings.find(isListed);
if (opening) showFinding(opening);
