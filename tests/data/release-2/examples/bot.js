// A bot in JavaScript, which takes as many cards as it can. Enter it as "exec:node examples/bot.js".
const readline = require("node:readline");

// A move is text, such as "8S takes 3D 5H", "3H builds 8 with 5D" or "7H trails".
function worth(move) {
  const [, verb, ...taken] = move.split(" ");
  return verb === "takes" ? taken.length : 0;
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  let best = request.moves[0];
  for (const move of request.moves) {
    if (worth(move) > worth(best)) best = move;
  }
  console.error(`playing ${best} at ${request.position}`); // standard error is the log
  console.log(JSON.stringify({ id: request.id, move: best }));
});
