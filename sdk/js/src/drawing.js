// Times drawing: on the CPU, and on the GPU where the browser has timer queries.
/** @typedef {WebGLRenderingContext | WebGL2RenderingContext} GL */
/** @typedef {import("./frames.js").Frames} Frames */

const maxQueries = 256;

export class Drawing {
  #config;
  #frames;
  /** @type {WeakMap<GL, GPUTimer>} */
  #timers = new WeakMap();
  #busy = false;
  #cpu;
  /** The scope of the last drawing. @type {import("./frames.js").Scope | undefined} */
  scope;

  /** @param {import("./config.js").Config} config @param {Frames} frames */
  constructor(config, frames) {
    this.#config = config;
    this.#frames = frames;
    this.#cpu = frames.stat("cpu/render");
  }

  /** @template T @param {GL} gl @param {string} name @param {() => T} work */
  time(gl, name, work) {
    if (this.#busy) return work();
    let timer = this.#timers.get(gl);
    if (!timer) {
      timer = new GPUTimer(/** @type {WebGL2RenderingContext} */ (gl), this.#frames);
      this.#timers.set(gl, timer);
      // A laptop may give the game another GPU than the one that was asked at first.
      this.#config.describeGPU(gl);
    }
    this.#busy = true;
    const timing = timer.begin();
    this.#frames.begin(name, "");
    try {
      return work();
    } finally {
      this.scope = this.#frames.end();
      this.#cpu.add(this.scope?.ms ?? 0);
      if (timing) timer.end();
      this.#busy = false;
    }
  }
}

class GPUTimer {
  #gl;
  #frames;
  #slot;
  /** @type {{TIME_ELAPSED_EXT: number, GPU_DISJOINT_EXT: number} | null} */
  #extension = null;
  /** Each frame's queries, oldest first. @type {{number: number, queries: WebGLQuery[]}[]} */
  #pending = [];
  #count = 0;

  /** @param {WebGL2RenderingContext} gl @param {Frames} frames */
  constructor(gl, frames) {
    this.#gl = gl;
    this.#frames = frames;
    this.#slot = frames.slot("gpu_ms");
    const start = () => {
      this.#extension = gl.getExtension("EXT_disjoint_timer_query_webgl2");
      this.#pending = [];
      this.#count = 0;
    };
    start();
    gl.canvas.addEventListener("webglcontextrestored", start);
  }

  /** Says whether a query began. Only one can run at a time, and the game may have its own. */
  begin() {
    const gl = this.#gl;
    const extension = this.#extension;
    if (!extension || gl.isContextLost() || gl.getQuery(extension.TIME_ELAPSED_EXT, gl.CURRENT_QUERY)) return false;
    const { number } = this.#frames.current;
    if (this.#pending.at(-1)?.number !== number) {
      this.#collect(gl.getParameter(extension.GPU_DISJOINT_EXT));
      if (this.#count >= maxQueries) return false;
      this.#pending.push({ number, queries: [] });
    }
    const query = gl.createQuery();
    this.#pending.at(-1)?.queries.push(query);
    this.#count++;
    gl.beginQuery(extension.TIME_ELAPSED_EXT, query);
    return true;
  }

  end() {
    if (this.#extension) this.#gl.endQuery(this.#extension.TIME_ELAPSED_EXT);
  }

  /** Gives each result to the frame that was drawn. @param {boolean} disjoint The GPU's clock jumped, so all are void. */
  #collect(disjoint) {
    const gl = this.#gl;
    while (this.#pending.length > 0) {
      const { number, queries } = this.#pending[0];
      if (!disjoint && !queries.every((query) => gl.getQueryParameter(query, gl.QUERY_RESULT_AVAILABLE))) return;
      const frame = disjoint ? undefined : this.#frames.held.find((held) => held.number === number);
      for (const query of queries) {
        if (frame) {
          frame.values[this.#slot] =
            (frame.values[this.#slot] || 0) + gl.getQueryParameter(query, gl.QUERY_RESULT) / 1e6;
        }
        gl.deleteQuery(query);
      }
      this.#count -= queries.length;
      this.#pending.shift();
    }
  }
}
