import type { AgentTool } from "../agent-tool.js";
import { editFile } from "./edit-file.js";
import { listFiles } from "./list-files.js";
import { readFile } from "./read-file.js";
import { searchFiles } from "./search-files.js";
import { throughBench } from "./through-bench.js";
import { writeFile } from "./write-file.js";

export const fileTools: AgentTool[] = [
  throughBench(readFile),
  throughBench(listFiles),
  throughBench(searchFiles),
  writeFile,
  editFile,
];
