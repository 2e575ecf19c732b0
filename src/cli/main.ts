#!/usr/bin/env node
// Loading commander takes longer than all else in `mino --help`. A test keeps this text equal to `mino help`.
import help from "./help.txt?raw";

if (["--help", "-h"].includes(process.argv.slice(2).join(" "))) console.log(help.trimEnd());
else await import("./program.js");
