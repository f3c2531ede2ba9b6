import { connect } from "telemd";
import * as THREE from "three";

const telemd = connect(options);
const renderer = new THREE.WebGLRenderer();
renderer.setSize(96, 64);
renderer.autoClear = false;
document.body.append(renderer.domElement);
telemd.watchThree(renderer);

const camera = new THREE.PerspectiveCamera(60, 1.5);
camera.position.z = 20;
const box = new THREE.BoxGeometry();
const material = new THREE.MeshNormalMaterial();

function boxes(name, count) {
  const scene = new THREE.Scene();
  scene.name = name;
  for (let i = 0; i < count; i++) scene.add(new THREE.Mesh(box, material).translateX(i - count / 2));
  return scene;
}

let scene = boxes("hall", 20);
const hud = boxes("hud", 1);
let frame = 0;

function saveGame() {
  stall(600);
}

renderer.setAnimationLoop(async () => {
  frame++;
  scene.rotation.y += 0.01;
  telemd.scope("rebuildPaths", () => stall(frame === 40 ? 600 : 0.2), "goblin");
  if (frame === 60) scene = boxes("crypt", 5);
  if (frame === 100) setTimeout(saveGame);
  if (frame === 120) scene.add(new THREE.Mesh(box, new THREE.MeshStandardMaterial()));
  renderer.render(scene, camera);
  renderer.render(hud, camera);
  // So that the frame's scopes are sent, however quickly the shader compiles.
  if (frame === 120) stall(300);
  if (frame === 130) {
    renderer.setAnimationLoop(null);
    await telemd.close();
    window.reached = "the end";
  }
});
