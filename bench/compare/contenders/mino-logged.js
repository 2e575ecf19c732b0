import { connect as connectMino } from "./mino.js";

export const connect = (baseURL) => connectMino(baseURL, true);
