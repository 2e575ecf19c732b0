import { connect as connectMino } from "./mino.js";

export const connect = (baseURL, scenario) => connectMino(baseURL, scenario, { persist: true });
