import type { Disposable, ExtensionContext } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';

export interface FeatureContext {
  readonly extension: ExtensionContext;
  /** Not yet started when a feature registers itself. A request starts it, and waits. */
  readonly client: LanguageClient;
}

/** Registers one piece of the user interface, and returns what to dispose of when the extension stops. */
export type Feature = (context: FeatureContext) => Disposable | Disposable[];
