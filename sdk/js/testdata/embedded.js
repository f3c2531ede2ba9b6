import { connect } from "telemd";

if (window === top) {
  document.body.append(Object.assign(document.createElement("iframe"), { src: `${location.href}&inner` }));
} else {
  const telemd = connect(options);
  await playFrames(15);
  frameElement.style.marginTop = "10000px";
  await top.playFrames(10);
  frameElement.style.marginTop = "";
  await playFrames(20);
  await telemd.close();
  top.reached = "the end";
}
