// Playback: the notes as tones in the left ear, and the song in the right.

const player = { rig: null, playing: null, turn: 0 };

/** Browsers allow sound only after a click or a key, so this waits for the first one. */
async function buildRig() {
  const context = new AudioContext({ sampleRate: song.rate });
  const ears = new ChannelMergerNode(context, { numberOfInputs: 2 });
  ears.connect(context.destination);
  const [left, right] = ["notes-volume", "song-volume"].map((id, ear) => {
    const volume = new GainNode(context, { gain: Number($(id).value) });
    $(id).oninput = () => (volume.gain.value = Number($(id).value));
    volume.connect(ears, 0, ear);
    return volume;
  });
  const wave = new PeriodicWave(context, { imag: [0, 1, 0.5], disableNormalization: true });
  const sound = await context.decodeAudioData(bytesOf(song.sound).buffer);
  return { context, left, right, wave, sound };
}

/** It starts loud, so that touching notes of one pitch are heard as two. */
function playTone({ context, wave }, output, pitch, start, end) {
  const frequency = Math.min(440 * 2 ** ((pitch - 69) / 12), song.rate / 2);
  const tone = new OscillatorNode(context, { periodicWave: wave, frequency });
  const level = new GainNode(context, { gain: 0 });
  level.gain.setTargetAtTime(0.3, start, 0.002);
  if (end - start > 0.02) level.gain.setTargetAtTime(0.15, start + 0.01, 0.08);
  level.gain.setTargetAtTime(0, Math.max(start + 0.005, end - 0.005), 0.002);
  tone.connect(level).connect(output);
  tone.start(start);
  tone.stop(end + 0.02);
}

/** Plays a stretch of the song with these notes. Only a stretch that runs to the end moves the view. */
async function play(from, to = song.length, played = current) {
  stop();
  const turn = player.turn;
  let rig;
  try {
    rig = await (player.rig ??= buildRig());
    await rig.context.resume();
  } catch (error) {
    $("summary").textContent = `This browser cannot play the sound: ${error.message}`;
    return;
  }
  from = Math.max(0, from);
  if (turn !== player.turn || from >= to) return;

  const { context } = rig;
  const origin = context.currentTime + 0.08 - from;
  const source = new AudioBufferSourceNode(context, { buffer: rig.sound });
  source.connect(rig.right);
  source.start(origin + from, from, to - from);
  const tones = new GainNode(context);
  tones.connect(rig.left);
  const waiting = played.filter((note) => !note.deleted && note.offset > from && note.onset < to);
  waiting.sort((a, b) => b.onset - a.onset);
  // Far enough ahead for a tab in the background, whose timers run once a second.
  const schedule = () => {
    const now = context.currentTime - origin;
    while (waiting.at(-1)?.onset < now + 2) {
      const note = waiting.pop();
      playTone(rig, tones, note.pitch, origin + Math.max(note.onset, from), origin + Math.min(note.offset, to));
    }
    if (now >= to) stop();
  };
  const now = () => clamp(context.currentTime - (context.outputLatency ?? 0) - origin, from, to);
  player.playing = { source, tones, now, follows: to === song.length, timer: setInterval(schedule, 100) };
  schedule();
  $("play").textContent = "Pause";
  redraw();
}

function stop() {
  player.turn++;
  if (!player.playing) return;
  const { source, tones, now, timer } = player.playing;
  view.cursor = now();
  source.stop();
  tones.disconnect();
  clearInterval(timer);
  player.playing = null;
  $("play").textContent = "Play";
  redraw();
}

function togglePlayback() {
  if (player.playing) stop();
  else play(view.cursor < song.length - 0.1 ? view.cursor : 0);
}

function followPlayback() {
  if (!player.playing) return;
  const edge = view.start + 0.95 * view.span;
  const wasInView = view.cursor >= view.start && view.cursor <= edge;
  view.cursor = player.playing.now();
  if (player.playing.follows && wasInView && view.cursor > edge) setView(view.cursor - 0.05 * view.span);
  redraw();
}

