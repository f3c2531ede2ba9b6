// The hook for three.js, which it does not import.

/**
 * @typedef {object} Renderer
 * @property {(scene: {name: string}, camera: unknown) => void} render
 * @property {() => WebGL2RenderingContext} getContext
 * @property {boolean} [isWebGLRenderer]
 * @property {Info} info
 *
 * @typedef {object} Info
 * @property {boolean} autoReset
 * @property {() => void} reset
 * @property {{calls: number, triangles: number}} render
 * @property {{geometries: number, textures: number}} memory
 * @property {unknown[]} programs
 */

/** @type {WeakMap<Renderer, AbortSignal>} */
const watched = new WeakMap();

/**
 * @param {Renderer} renderer
 * @param {import("./frames.js").Frames} frames
 * @param {import("./drawing.js").Drawing} drawing
 * @param {AbortSignal} signal
 */
export function watchThree(renderer, frames, drawing, signal) {
  if (!renderer.isWebGLRenderer) throw new TypeError("watchThree takes a WebGLRenderer");
  if (signal.aborted || watched.get(renderer) === signal) return;
  watched.set(renderer, signal);
  const [calls, triangles, geometries, textures] = ["draw_calls", "triangles", "geometries", "textures"].map((name) =>
    frames.stat(name),
  );
  const { render } = renderer;
  let rendering = false;
  let zoneDrawnIn = Number.NEGATIVE_INFINITY;
  const drawn = new WeakSet();
  frames.loadingUntil = Number.POSITIVE_INFINITY;

  /** A scene with a name becomes the zone once the last one is no longer drawn. @param {{name: string}} scene */
  function follow(scene) {
    const { number } = frames.current;
    // A first drawing compiles shaders and uploads meshes, which holds up the next few frames too.
    if (frames.loadingUntil === Number.POSITIVE_INFINITY || (scene.name && !drawn.has(scene))) {
      frames.mark("loading");
      frames.loadingUntil = number + 5;
      drawn.add(scene);
    }
    if (!scene.name) return;
    if (number > zoneDrawnIn + 1) frames.scene = scene.name;
    if (scene.name === frames.scene) zoneDrawnIn = number;
  }

  renderer.render = (scene, camera) => {
    // A mirror renders within a render, and counts in it.
    if (rendering || signal.aborted) return render.call(renderer, scene, camera);
    follow(scene);
    const { info } = renderer;
    const { autoReset } = info;
    if (autoReset) info.reset();
    const { calls: callsBefore, triangles: trianglesBefore } = info.render;
    const programs = info.programs.length;
    info.autoReset = false;
    rendering = true;
    try {
      drawing.time(renderer.getContext(), "render", () => render.call(renderer, scene, camera));
    } finally {
      info.autoReset = autoReset;
      rendering = false;
    }
    if (drawing.scope && info.programs.length > programs) drawing.scope.name = "render, compiling shaders";
    calls.add(info.render.calls - callsBefore);
    triangles.add(info.render.triangles - trianglesBefore);
    geometries.set(info.memory.geometries);
    textures.set(info.memory.textures);
  };
}
