import type { Disposable, ExtensionContext } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';

export interface FeatureContext {
  readonly extension: ExtensionContext;
  /** The language client. It is not yet started when a feature registers itself: a request starts it, and waits. */
  readonly client: LanguageClient;
}

/** Registers one piece of the user interface, and returns what to dispose of when the extension stops. */
export type ClientFeature = (context: FeatureContext) => Disposable | Disposable[];
