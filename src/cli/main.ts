#!/usr/bin/env node
// Loading commander would double the time of `mino --help`, so the build writes that text in here.
if (["--help", "-h"].includes(process.argv.slice(2).join(" "))) console.log("HELP_FROM_THE_BUILD");
else await (await import("./parse.js")).runCommandLine();
