import type { Severity } from '../../config/severity';
import type { Span } from '../../manifests/source-file';
import type { NamespaceFlag, Request, Webhook } from './webhooks';

/** A request that has to pass the webhooks of some server, if that server has any for it. */
export interface WebhookNeed {
  readonly request: Request;
  readonly server: ServerSigns;
  readonly severity: Severity;
  /** The text that shows the need. */
  readonly evidence: Span;
  /** What goes wrong when the request is skipped, as a clause. */
  readonly consequence: string;
  /** A match condition that holds for every request with this need, and the title of the fix that adds it. */
  readonly condition?: { readonly title: string; readonly name: string; readonly expression: string };
}

/** How to recognise the webhooks of one system. */
export interface ServerSigns {
  /** Matches the name of a webhook or of its Service, or an image behind that Service. */
  readonly pattern: RegExp;
  /** The key of a label that the pods of all the system's jobs have. */
  readonly jobLabel?: string;
}

/** The webhooks that a resource provides, and those that it relies on. */
export interface Admission {
  readonly webhooks?: readonly Webhook[];
  readonly webhookNeeds?: readonly WebhookNeed[];
  /** A webhook server's flags that choose namespaces. Only one of them may list any. */
  readonly namespaceFlags?: readonly NamespaceFlag[];
}
