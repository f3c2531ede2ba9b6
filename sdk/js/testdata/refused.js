import { connect } from "telemd";

for (const wrong of [{ server: "" }, { server: "127.0.0.1:7470" }, { game: "two words" }]) {
  const telemd = connect({ ...options, ...wrong });
  telemd.counter("spawn/count").add();
  await telemd.scope("close", () => telemd.close());
}
const telemd = connect(options);
await playFrames(5);
void telemd.close();
while (problems.length < 3) await nextFrame();
window.reached = "the end";
