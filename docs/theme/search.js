// Lunr reads `--resume` as "without resume", and `exec:` as the name of a field. Here a flag or a
// spec asks for all of its words.
{
  const OPERATORS = /[-+:^~*\\]/;
  const required = (term) =>
    (term.match(/[\p{L}\d_]+/gu) ?? []).map((word) => `+${word}*`).join(" ");
  const plain = (query) =>
    query.replace(/\S+/g, (term) => (OPERATORS.test(term) ? required(term) : term));

  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function ({ type, data }) {
    post.call(this, { type, data: typeof data === "string" ? plain(data) : data });
  };
}
