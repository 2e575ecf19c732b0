import { ask } from "mino-sdk/review";

const { text } = await ask("Can old clients still read this format?", { head: "HEAD" });
console.log(text);
