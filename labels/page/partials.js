// A note's first two partials around its onset, as in Gong et al.'s figures: the lower in red, the upper in blue.

const partials = { ...song.partials, bytes: bytesOf(song.partials.bytes) };

function drawPartials(note) {
  const [pen, width, height] = beginDrawing($("partials"));
  if (!note) return;
  const { points, step, bytes } = partials;
  const reach = ((points - 1) / 2) * step;
  // The scale is the median note's unless this one is louder, so that a note which is not there looks flat.
  const top = partials.tops[note.index];
  const ceiling = 1.1 * Math.max(top, 0.5);
  const [left, right, above, below] = [44, width - 18, 42, height - 24];
  const x = (time) => left + ((time + reach) / (2 * reach)) * (right - left);
  const y = (level) => below - (level / ceiling) * (below - above);

  fillBox(pen, "#1c24300d", x(-0.05), above, x(0.05) - x(-0.05), below - above);
  const levelStep = [0.25, 0.5, 1, 2, 5].find((s) => ceiling / s < 5) ?? Math.ceil(ceiling / 4);
  for (let level = 0; level < ceiling; level += levelStep) {
    fillBox(pen, colour("line"), left, y(level), right - left, 1);
    drawText(pen, `${level}×`, left - 6, y(level), "right");
  }
  for (let ms = -200; ms <= 200; ms += 100) drawText(pen, `${ms > 0 ? "+" : ""}${ms} ms`, x(ms / 1000), below + 13, "center");

  const mark = (time, text, style, align) => {
    drawLine(pen, [[x(time), above - 14], [x(time), below]], style, 1.5, [4, 3]);
    drawText(pen, text, x(time) + (align === "left" ? 5 : -5), above - 8, align, style);
  };
  const move = note.findings.find((finding) => finding.move)?.move ?? 0;
  mark(0, fileShift ? "shifted label" : "label", colour("ink"), move > 0 ? "right" : "left");
  if (move) mark(move, "corrected", colour("deviated"), move > 0 ? "left" : "right");

  const lower = partials.pitches[note.index];
  let legendAt = left;
  ["#d1242f", "#1f6feb"].forEach((style, i) => {
    const trace = bytes.subarray((2 * note.index + i) * points).subarray(0, points);
    drawLine(pen, Array.from(trace, (byte, j) => [x(j * step - reach), y((top * byte) / 255)]), style, 2);
    const harmonic = 2 ** Math.round((lower - note.pitch) / 12 + i);
    const text = `${harmonic === 1 ? "Fundamental" : `Harmonic ${harmonic}`}, ${pitchName(lower + 12 * i)}`;
    drawText(pen, text, legendAt, 14, "left", style);
    legendAt += pen.measureText(text).width + 14;
  });
  if (right - legendAt > 130) drawText(pen, "1× is the median note", right, 14, "right");
}

