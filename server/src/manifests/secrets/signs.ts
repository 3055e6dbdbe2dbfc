/** Tells from text alone whether it may hold the values of a Secret, however broken or deeply quoted it is. */

const SECRET = /\bkind\W{1,8}(?:\w+\s+)?Secret(?:List|Generator)?\b|\bstringData\b|\bsecretGenerator\b|\bliterals\W?:/i;
const [OPERATION, DATA_PATH] = [/\bop\W{1,8}(?:add|replace|test)\b/, /\bpath\W{1,8}\/(?:data|metadata\/anno)/];
const [DATA_KEY, CONFIG_MAP] = [/(?:^[ \t]*|[{,]\s*|\\n *)\\?["']?data\\?["']?[ \t]*:/m, /\bkind\W{1,8}ConfigMap\b/];

/** Whether a text shows a Secret. A JSON patch does not name its target, so any patch that writes `data` counts. */
export function showsSecret(text: string): boolean {
  return SECRET.test(text) || (OPERATION.test(text) && DATA_PATH.test(text));
}

/** As `showsSecret`, but also true for anything with `data` that does not say that it is a ConfigMap. */
export function mayHoldSecret(text: string): boolean {
  return showsSecret(text) || (DATA_KEY.test(text) && !CONFIG_MAP.test(text));
}
