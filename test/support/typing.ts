import type { Diagnostic } from 'vscode-languageserver';
import type { Editor } from './lsp';

const CLOSERS: Record<string, string> = { '{': '}', '[': ']', '(': ')', '"': '"', "'": "'" };

/** Types into one file as an editor does: it closes brackets and quotes, and types over those that it has closed. */
export class Typist {
  private cursor = 0;
  private unclosed = '';
  private version = 1000;

  /** @param sends Whether a change is sent as a range, or as the whole text. */
  constructor(
    private readonly editor: Editor,
    private readonly name: string,
    private readonly sends: 'ranges' | 'texts' = 'ranges',
  ) {}

  /** Opens the file if need be, and reports the cursor at the `|` in some of its text. */
  async click(text: string) {
    await this.editor.type(this.name);
    const { position } = this.editor.at(this.name, text);
    this.cursor = this.editor.document(this.name).offsetAt(position);
    await this.reportCursor();
    await this.settled();
  }

  /** Waits for the analysis after each key. A line break and the spaces after it are one key, and `\b` is Backspace. */
  async type(keys: string) {
    for (const [key] of keys.matchAll(/\r?\n *|[^]/g)) {
      await this.press(key);
      await this.reportCursor();
      await this.settled();
    }
  }

  /** Sends one key and no more. */
  async press(key: string) {
    if (key === '\b') return this.replace(1, '');
    if (key === this.unclosed[0]) {
      this.unclosed = this.unclosed.slice(1);
      this.cursor += 1;
      return;
    }
    const closer = CLOSERS[key] ?? '';
    this.unclosed = closer + this.unclosed;
    const sent = this.replace(0, key + closer);
    this.cursor -= closer.length;
    await sent;
  }

  /** Replaces so many characters before the cursor in one change. */
  async replace(count: number, text: string) {
    const { editor, name } = this;
    const [document, start, end] = [editor.document(name), this.cursor - count, this.cursor];
    const whole = editor.text(name).slice(0, start) + text + editor.text(name).slice(end);
    this.cursor = start + text.length;
    if (this.sends === 'texts') return editor.type(name, whole);
    editor.buffers.set(name, whole);
    await editor.connection.sendNotification('textDocument/didChange', {
      textDocument: { uri: editor.uri(name), version: ++this.version },
      contentChanges: [{ range: { start: document.positionAt(start), end: document.positionAt(end) }, text }],
    });
  }

  async save(reason: 'manual' | 'afterDelay' = 'manual') {
    const { connection } = this.editor;
    const textDocument = { uri: this.editor.uri(this.name) };
    await connection.sendNotification('textDocument/willSave', { textDocument, reason: reason === 'manual' ? 1 : 2 });
    await connection.sendNotification('textDocument/didSave', { textDocument });
    await this.settled();
  }

  /** The server answers this request once it has published all that it is going to. */
  async settled() {
    await this.editor.codeActions(this.name, '', ['refactor']);
  }

  private reportCursor() {
    const uri = this.editor.uri(this.name);
    const position = this.editor.document(this.name).positionAt(this.cursor);
    return this.editor.connection.sendNotification('jobnet/cursor', { cursor: { uri, position } });
  }
}

/** Returns a function that lists each finding that has come or gone since: `+ policy.yaml dns-blocked`. */
export function watchFindings(editor: Editor) {
  const [shown, seen] = [new Map(editor.diagnostics), editor.published.length];
  return () => {
    const last = new Map(shown);
    return editor.published.slice(seen).flatMap(({ uri, diagnostics }) => {
      const before = last.get(uri) ?? [];
      last.set(uri, diagnostics);
      const list = (sign: string, some: Diagnostic[], others: Diagnostic[]) =>
        some
          .filter(
            ({ message, severity }) => !others.some((each) => each.message === message && each.severity === severity),
          )
          .map(({ code }) => `${sign} ${uri.slice(editor.uri('').length + 1)} ${code}`);
      return [...list('-', before, diagnostics), ...list('+', diagnostics, before)];
    });
  };
}
