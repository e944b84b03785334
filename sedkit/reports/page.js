"use strict";

// Web Audio, because an <audio> element seeks only roughly in an MP3.
const SHORTEST_PLAY = 0.3; // seconds; less is heard as a click
let context = null;
let playing = null;

function stop() {
  if (!playing) return;
  playing.source?.stop();
  playing.figure.classList.remove("playing");
  playing.figure.querySelector("button").textContent = "Play";
  playing = null;
}

async function play(figure, from, to) {
  stop();
  context ??= new AudioContext();
  const own = (playing = { figure });
  const bytes = Uint8Array.from(atob(figure.dataset.audio), (char) => char.charCodeAt(0));
  const buffer = await context.decodeAudioData(bytes.buffer);
  if (playing !== own) return;
  own.source = new AudioBufferSourceNode(context, { buffer });
  own.source.connect(context.destination);
  own.source.onended = () => playing === own && stop();
  own.source.start(0, from, Math.max(to - from, SHORTEST_PLAY));
  figure.classList.add("playing");
  figure.querySelector("button").textContent = "Stop";

  const { left, right, seconds } = figure.dataset;
  const zero = context.currentTime - from;
  (function follow() {
    if (playing !== own) return;
    const x = Number(left) + ((right - left) * (context.currentTime - zero)) / seconds;
    figure.querySelector(".playhead").setAttribute("transform", `translate(${x})`);
    requestAnimationFrame(follow);
  })();
}

function listen(figure) {
  const svg = figure.querySelector("svg");
  const { left, right, seconds } = figure.dataset;
  const playEvent = ({ from, to }) => play(figure, Number(from), Number(to));
  figure.querySelector("button").onclick = () =>
    playing?.figure === figure ? stop() : play(figure, 0, Number(seconds));
  svg.onclick = (click) => {
    if (click.target.dataset.from) return playEvent(click.target.dataset);
    const { x } = new DOMPoint(click.clientX, click.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return play(figure, Math.max(((x - left) / (right - left)) * seconds, 0), Number(seconds));
  };
  svg.onkeydown = (key) => {
    if (key.key === "Enter" && key.target.dataset.from) playEvent(key.target.dataset);
  };
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => (text(row) === "-" ? -1 : Number(text(row)));
  const order = (a, b) => sign * (number(a) - number(b) || text(a).localeCompare(text(b)));
  body.append(...[...body.rows].sort(order));
}

document.querySelectorAll("figure[data-audio]").forEach(listen);
document.querySelectorAll("th").forEach((heading) => (heading.onclick = () => sortBy(heading)));
document.onkeydown = (key) => {
  if (key.key === "Escape") stop();
};
