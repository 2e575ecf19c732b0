// What a file's name says about it.
import { posix } from "node:path";

export const SOURCE_EXTENSIONS = `
  js jsx mjs cjs ts tsx mts cts vue svelte py pyi rb php pl pm lua r jl sh bash zsh ps1 sql
  c h cc cpp cxx hpp hh m mm cs fs go rs zig swift java kt kts scala groovy dart ex exs erl sol`
  .trim()
  .split(/\s+/);

const BINARY_EXTENSIONS = `
  png jpg jpeg gif webp avif bmp ico icns tif tiff psd pdf mp3 mp4 m4a mov wav ogg webm flac
  ttf otf woff woff2 eot zip gz tgz bz2 xz zst 7z tar jar whl docx xlsx pptx
  exe dll so dylib a o class pyc wasm bin dat db sqlite parquet npy pt onnx safetensors`
  .trim()
  .split(/\s+/);

const extensionOf = (path: string) => posix.extname(path).slice(1).toLowerCase();

export const isSource = (path: string) => SOURCE_EXTENSIONS.includes(extensionOf(path));
export const hasBinaryName = (path: string) => BINARY_EXTENSIONS.includes(extensionOf(path));
export const isNotebook = (path: string) => extensionOf(path) === "ipynb";
export const isTest = (path: string) => /(\b|_)(test|spec)s?(\b|_)|Tests?\./.test(path);
