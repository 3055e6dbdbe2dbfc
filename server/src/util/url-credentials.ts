/** Finds the credentials in URLs and connection strings, in any text. */

/** Stands for something that is hidden. */
export const HIDDEN = '***';

/** Each pattern matches a credential. Every repeat is bounded, so that a long line of near misses takes linear time. */
const PATTERNS = [
  // A password can hold anything, so it runs to the last `@` that a host's name follows.
  /(?<=:\\?\/\\?\/)[^\s/:"[]{0,256}:(?:\\"|(?!:\\?\/\\?\/)[^\s"]){0,4096}(?=@(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}(?![\w.@-]))/g,
  // A password may hold a slash. Digits before a slash are a port, as in `host:8080/repo@v1`.
  /(?<=:\\?\/\\?\/)[^\s/:@"[]{0,256}:(?!\d+\\?\/)(?:\\"|[^\s@"]){0,4096}(?:@[^\s/@"]{0,256}){0,8}(?=@)/g,
  // A token in place of the user name. `git` is no secret, and Azure URLs have a container's name there.
  /(?<=:\\?\/\\?\/)(?<!(?:abfs|wasb)s?:\/\/)(?!git@)[^\s/"]{1,4096}(?=@)/g,
  // With no scheme: `user:password@host`, but not `image:tag@sha256:…`.
  /(?<=(?:^|[\s"'`=,([]|::)(?!mailto:)[\w.%-]{0,64}:)(?![/:\\]|git@)[^\s"'@/]{1,256}(?=@(?!sha\d+:)[\w$({])/g,
  /(?<=^|[\s"'`=]|::)(?!git@)[\w.%-]{1,256}(?=@(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}\/)/g,
  /(?<=jdbc:oracle:\w{1,8}:[^\s/@]{1,128}\/)[^\s@]{1,256}(?=@)/g,
];

/** The path of a chat service's incoming webhook, which is all that anyone needs to post there. */
const WEBHOOK_PATH =
  /(?<=hooks\.slack\.com\/\w{1,16}\/|\/api\/webhooks\/|\.office\.com\/webhook\w{0,2}\/)[^\s"'`]{1,512}/g;
/** A password in a connection string, as in `host=db password=secret`. */
const KEYWORD = /(?<= (?:password|pwd)=)[^\s"]{1,256}/gi;

const PARAMETER = /([?&;#][\w.%[\]-]{1,64}=)(\{[^\s}]{0,256}\}|[^\s&;"'`\\]+)/g;
const NAMES_CREDENTIAL = /token|secret|pass|pwd|key|sig|auth|cred|jwt|session|\W(code|sas|pw|pat)=/i;
/** A value so long and opaque that it counts as a token, whatever its parameter is called. */
const OPAQUE = /^(?=.*\d)[\w%+=-]{24,}$/;
const NAMES_REVISION = /^.(ref|rev|revision|version|commit|sha\d*|checksum)=$/i;

/** Replaces each credential in the URLs and connection strings of a text with what `hide` returns for it. */
export function hideUrlCredentials(text: string, hide: (credential: string) => string = () => HIDDEN): string {
  const patterns = [...(text.includes('hook') ? [WEBHOOK_PATH] : []), ...(text.includes('@') ? PATTERNS : [])];
  const rest = patterns.reduce((each, pattern) => each.replace(pattern, hide), text);
  if (!rest.includes('=')) return rest;
  return rest
    .replace(KEYWORD, hide)
    .replace(PARAMETER, (whole, name: string, value: string) =>
      NAMES_CREDENTIAL.test(name) || (OPAQUE.test(value) && !NAMES_REVISION.test(name)) ? name + hide(value) : whole,
    );
}

/** Copies JSON data with the credentials in its strings hidden. Only keys for which `isShown` holds are treated. */
export function hideUrlCredentialsIn<T>(data: T, isShown: (key: string) => boolean = () => true): T {
  const copy = (value: unknown, key: string): unknown => {
    if (typeof value === 'string') return isShown(key) ? hideUrlCredentials(value) : value;
    if (Array.isArray(value)) return value.map((item) => copy(item, key));
    if (typeof value !== 'object' || value === null || 'toJSON' in value) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [isShown(key) ? hideUrlCredentials(name) : name, copy(item, name)]),
    );
  };
  return copy(data, '') as T;
}
