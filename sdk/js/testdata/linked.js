import { connect } from "telemd";

const link = {
  TELEMD_RUN_ID: "stray",
  TELEMD_SERVER: `${location.origin}/elsewhere`,
  TELEMD_GAME: "other",
  TELEMD_KIND: "nightly",
};
history.replaceState(null, "", `?${new URLSearchParams(link)}`);
// A build that names no server stays silent too.
const recorders = [connect(options), connect({ ...options, server: "" })];
await playFrames(5);
await Promise.all(recorders.map((recorder) => recorder.close()));
window.reached = "the end";
