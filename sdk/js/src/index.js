import { open } from "./recorder.js";

/** @type {typeof import("./types.js").connect} */
export const connect = (options = {}) => open(options).recorder;
