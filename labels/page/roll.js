// The notes over the CQT and the pitch curve, and the strip that shows the whole song.

const KEYS_WIDTH = 44;
const RULER_HEIGHT = 20;
const picture = { ...song.picture, bytes: bytesOf(song.picture.bytes), canvas: document.createElement("canvas") };
const songEnd = notes.reduce((end, note) => Math.max(end, note.offset), Math.max(song.length, 1));

/** The pitches of every note, corrected or not, with room for the CQT of a second harmonic. */
const pitchRange = (() => {
  const pitches = [...notes, ...correctAll(() => true)].map((note) => note.pitch).sort((a, b) => a - b);
  const [low, high] = pitches.length ? [pitches[0], pitches.at(-1)] : [48, 60];
  return { low: Math.floor(low) - 3.5, high: Math.ceil(high) + (high - low < 24 ? 13.5 : 3.5) };
})();

const view = { start: 0, span: 10, cursor: 0, note: null, finding: null };

function setView(start, span = view.span) {
  view.span = clamp(span, 0.5, songEnd);
  view.start = clamp(start, 0, songEnd - view.span);
  redraw();
}

/** Zooms so that the time `around` stays where it is. */
function zoom(factor, around = view.start + view.span / 2) {
  const span = clamp(view.span * factor, 0.5, songEnd);
  setView(around - ((around - view.start) * span) / view.span, span);
}

/** Maps between times and pitches and the roll's pixels. */
function rollScale() {
  const width = $("roll").clientWidth - KEYS_WIDTH;
  const semitone = ($("roll").clientHeight - RULER_HEIGHT) / (pitchRange.high - pitchRange.low);
  return {
    width,
    semitone,
    x: (time) => KEYS_WIDTH + ((time - view.start) / view.span) * width,
    y: (pitch) => RULER_HEIGHT + (pitchRange.high - pitch) * semitone,
    time: (x) => view.start + ((x - KEYS_WIDTH) / width) * view.span,
    pitch: (y) => pitchRange.high - (y - RULER_HEIGHT) / semitone,
  };
}

/** The ink for each byte of the picture: the top 45 dB, darker when louder. */
const inks = (() => {
  let top = 100;
  for (let i = 0; i < picture.bytes.length; i += 7) top = Math.max(top, picture.bytes[i]);
  return Uint8Array.from({ length: 256 }, (_, byte) => 190 * clamp(1 - (top - byte) / 90, 0, 1) ** 1.8);
})();

/** Where frames are narrower than pixels, each column shows the loudest of several. */
function drawPicture(pen, { width, x, y }) {
  const { bins, bytes, canvas } = picture;
  const frames = bytes.length / bins;
  const group = Math.ceil(view.span / song.frame / Math.max(width, 1));
  const first = Math.floor(view.start / song.frame / group) * group;
  const columns = Math.ceil((Math.min(frames, (view.start + view.span) / song.frame + 2) - first) / group);
  if (columns < 1) return;
  const image = new ImageData(columns, bins);
  for (let frame = first; frame < Math.min(frames, first + columns * group); frame++) {
    const column = Math.floor((frame - first) / group);
    for (let bin = 0; bin < bins; bin++) {
      const alpha = 4 * ((bins - 1 - bin) * columns + column) + 3;
      image.data[alpha] = Math.max(image.data[alpha], inks[bytes[frame * bins + bin]]);
    }
  }
  Object.assign(canvas, { width: columns, height: bins });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const [left, right] = [first, first + columns * group].map((frame) => x((frame - 0.5) * song.frame));
  const [top, bottom] = [bins, 0].map((bin) => y(picture.lowest + (bin - 0.5) / picture.perSemitone));
  pen.drawImage(canvas, left, top, right - left, bottom - top);
}

function drawCurve(pen, { x, y }) {
  const first = Math.max(0, Math.floor((view.start - song.curveStart) / song.frame));
  const points = [];
  song.curve.slice(first, first + view.span / song.frame + 3).forEach((cents, i, some) => {
    if (Math.abs(cents - some[i - 1]) > 400) points.push(null);
    points.push(cents ? [x(song.curveStart + (first + i) * song.frame), y(cents / 100)] : null);
  });
  drawLine(pen, points, "#ffffffb0", 3.5);
  drawLine(pen, points, colour("curve"), 1.5);
}

function drawNote(pen, { x, y, semitone }, note, style, outline, chosen) {
  if (note.offset < view.start || note.onset > view.start + view.span) return;
  const height = Math.max(semitone, 4);
  const box = [x(note.onset), y(note.pitch) - height / 2, Math.max(1.5, x(note.offset) - x(note.onset)), height];
  if (!outline) fillBox(pen, style + (chosen ? "90" : "55"), ...box);
  Object.assign(pen, { strokeStyle: style, lineWidth: chosen ? 2 : 1 });
  pen.setLineDash(outline ? [4, 3] : []);
  pen.strokeRect(...box);
  pen.setLineDash([]);
}

/** A note stands as it would be saved. A dashed outline is where a correction would put it, or one that is deleted. */
function drawNotes(pen, scale) {
  for (const note of current) {
    const open = note.source.findings.find((finding) => isListed(finding) && !finding.decision);
    const chosen = note.source === view.note;
    const style = open?.kind ?? (note.source.findings.some(accepted) ? "accepted" : "note");
    drawNote(pen, scale, note, colour(note.deleted ? "faint" : style), note.deleted, chosen);
    const offered = view.finding === fileShift && fileShift && !accepted(fileShift) ? fileShift : open;
    if (offered?.move || offered?.octaves) {
      const moved = correct(note.source, (finding) => accepted(finding) || finding === offered);
      drawNote(pen, scale, moved, colour(offered.kind), true, chosen);
    }
  }
}

function drawAxes(pen, width, height, { x, y, semitone }) {
  fillBox(pen, "#fff", 0, 0, KEYS_WIDTH, height);
  for (let key = Math.ceil(pitchRange.low); key < pitchRange.high; key++) {
    const name = pitchName(key);
    const black = name.includes("♯");
    if (black) fillBox(pen, "#4a5361", KEYS_WIDTH - 14, y(key + 0.5), 14, semitone);
    if (key % 12 === 0) fillBox(pen, "#1c243022", 0, y(key - 0.5), width, 1);
    if (key % 12 === 0 || (!black && semitone >= 12)) drawText(pen, name, 5, y(key));
  }
  fillBox(pen, colour("line"), KEYS_WIDTH, 0, 1, height);
  fillBox(pen, "#fff", 0, 0, width, RULER_HEIGHT);
  fillBox(pen, colour("line"), 0, RULER_HEIGHT - 1, width, 1);
  const step = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120].find((s) => (s * width) / view.span > 80) ?? view.span / 8;
  for (let tick = Math.ceil(view.start / step); tick * step < view.start + view.span; tick++) {
    fillBox(pen, "#1c243018", x(tick * step), 4, 1, height);
    drawText(pen, clockText(tick * step, step < 1 ? 1 : 0), x(tick * step) + 4, RULER_HEIGHT / 2);
  }
}

function drawRoll() {
  const [pen, width, height] = beginDrawing($("roll"));
  const scale = rollScale();
  drawPicture(pen, scale);
  drawNotes(pen, scale);
  drawCurve(pen, scale);
  drawAxes(pen, width, height, scale);
  if (view.cursor > view.start) fillBox(pen, colour("ink"), scale.x(view.cursor), 0, 1.5, height);
}

function drawOverview() {
  const [pen, width, height] = beginDrawing($("overview"));
  const x = (time) => (time / songEnd) * width;
  const y = (pitch) => 8 + ((pitchRange.high - pitch) / (pitchRange.high - pitchRange.low)) * (height - 10);
  fillBox(pen, colour("note") + "20", x(view.start), 0, Math.max(2, x(view.span)), height);
  for (const note of current) {
    if (!note.deleted) fillBox(pen, colour("faint"), x(note.onset), y(note.pitch), Math.max(1, x(note.offset - note.onset)), 1.5);
    for (const finding of note.source.findings.filter(isListed)) {
      fillBox(pen, colour(finding.decision ? "line" : finding.kind), x(note.onset) - 1, 0, 3, 8);
    }
  }
  fillBox(pen, colour("ink"), x(view.cursor), 0, 1, height);
}

let redrawing = false;
function redraw() {
  if (redrawing) return;
  redrawing = true;
  requestAnimationFrame(() => {
    redrawing = false;
    followPlayback();
    $("clock").textContent = `${clockText(view.cursor)} / ${clockText(song.length, 0)}`;
    drawRoll();
    drawOverview();
    document.body.dataset.drawn ??= performance.now();
  });
}

