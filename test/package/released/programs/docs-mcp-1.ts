import { allowTools, createSession } from "mino-sdk";

await using session = await createSession({
  mcpServers: {
    files: { command: "node_modules/.bin/mcp-server-filesystem", args: ["docs"], sandbox: true },
    tickets: {
      url: "https://tickets.example.com/mcp",
      headers: { Authorization: `Bearer ${process.env.TICKETS_TOKEN}` },
    },
  },
  approve: allowTools("mcp_files_read_*", "mcp_tickets_search"),
});
