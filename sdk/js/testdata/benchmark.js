import { connect } from "telemd";

let stats = [];
let frame = 0;

function play() {
  requestAnimationFrame(play);
  window.frame = ++frame;
  for (const stat of stats) stat.set(frame);
}
requestAnimationFrame(play);

window.startReporting = () => {
  const telemd = connect({ ...options, id: "" });
  stats = Array.from({ length: 64 }, (_, i) => telemd.stat(`game/stat_${i}`));
};
window.reached = "play";
