/** What one source of an Application is built with, including the variables of Argo CD's build environment. */
import { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import { makePlaceholder } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { Inputs } from '../../rendering/inputs';
import { mapChildren, rewriteScalar } from '../../rendering/tree';
import type { SourceLocation } from './locations';

export interface ApplicationContext {
  readonly inputs: Inputs;
  readonly entry: Resource;
  /** The namespace of objects that write none. */
  readonly namespace: string;
}

export interface SourceContext extends ApplicationContext, SourceLocation {
  /** The source, with the overrides of any `.argocd-source` files. */
  readonly source: Field;
}

/** An `ARGOCD_` variable. The YAML reader has made it a placeholder, unless a program wrote the text. */
const VARIABLE = /‹\$\{(ARGOCD_\w+)\}›|\$\{(ARGOCD_\w+)\}|\$(ARGOCD_\w+)/g;

/** Expands the variables of Argo CD's build environment. One that depends on the commit stays a placeholder. */
export function expandVariables(text: string, { entry, source, namespace }: SourceContext): string {
  const known: Record<string, string | undefined> = {
    ARGOCD_APP_NAME: entry.name,
    ARGOCD_APP_NAMESPACE: namespace,
    ARGOCD_APP_PROJECT_NAME: entry.root.get('spec', 'project').text(),
    ARGOCD_APP_SOURCE_PATH: source.get('path').text(),
    ARGOCD_APP_SOURCE_REPO_URL: source.get('repoURL').text(),
    ARGOCD_APP_SOURCE_TARGET_REVISION: source.get('targetRevision').text(),
  };
  return text.replace(VARIABLE, (_, masked?: string, braced?: string, bare?: string) => {
    const name = masked ?? braced ?? bare ?? '';
    return known[name] ?? makePlaceholder(`\${${name}}`);
  });
}

export function expandVariablesIn(node: Node, context: SourceContext): Node {
  if (node.kind !== 'scalar') return mapChildren(node, (child) => expandVariablesIn(child, context));
  return typeof node.value === 'string' ? rewriteScalar(node, expandVariables(node.value, context)) : node;
}
