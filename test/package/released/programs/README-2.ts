import { spawn } from "mino-sdk";
import { z } from "zod";

const { results } = await spawn(["Audit src/auth.", "Audit src/billing."], {
  output: z.object({ risks: z.array(z.string()) }),
});
for (const result of results) console.log(result.status === "completed" ? result.output.risks : result.error);
