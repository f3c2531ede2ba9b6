import { connect } from "telemd";

connect(options);
window.frame = 0;
let hiddenAt = Number.POSITIVE_INFINITY;
document.addEventListener("visibilitychange", () => {
  hiddenAt = frame;
});
for (;;) {
  await nextFrame();
  if (++window.frame === 10) window.reached = "play";
  if (frame === hiddenAt + 10) window.reached = "play again";
}
