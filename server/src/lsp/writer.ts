import type { Message, MessageWriter } from 'vscode-languageserver';
import { hideUrlCredentialsIn } from '../util/url-credentials';

/** The keys whose text a person reads. The others hold ids, addresses and file contents, which must stay exact. */
const PROSE = new Set(['message', 'title', 'label', 'detail', 'description', 'documentation', 'notes', 'summary']);

/** Hides credentials in every diagnostic, answer, error and log line on its way to the editor. */
export function hideCredentialsIn(writer: MessageWriter): MessageWriter {
  return {
    onError: writer.onError,
    onClose: writer.onClose,
    write: (message: Message) => writer.write(hideUrlCredentialsIn(message, (key) => PROSE.has(key))),
    end: () => writer.end(),
    dispose: () => writer.dispose(),
  };
}
