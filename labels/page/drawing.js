// What the canvases and the lists share.

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const colours = {};
const colour = (name) => (colours[name] ??= getComputedStyle(document.body).getPropertyValue(`--${name}`));

function pitchName(pitch) {
  const key = Math.round(pitch);
  return ["C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B"][((key % 12) + 12) % 12] + (Math.floor(key / 12) - 1);
}

function clockText(time, decimals = 2) {
  const rounded = Number(Math.max(0, time).toFixed(decimals));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0")}`;
}

/** Clears a canvas and returns its context, in CSS pixels, with its size. */
function beginDrawing(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return [pen, width, height];
}

/** Joins points, lifting the pen at each null. */
function drawLine(pen, points, style, width = 1, dashes = []) {
  pen.beginPath();
  points.forEach((point, i) => point && (points[i - 1] ? pen.lineTo(...point) : pen.moveTo(...point)));
  Object.assign(pen, { strokeStyle: style, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.stroke();
  pen.setLineDash([]);
}

function drawText(pen, text, x, y, align = "left", style = colour("faint")) {
  Object.assign(pen, { fillStyle: style, textAlign: align });
  pen.fillText(text, x, y);
}

function fillBox(pen, style, ...box) {
  pen.fillStyle = style;
  pen.fillRect(...box);
}

