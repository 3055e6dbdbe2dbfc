import { Uri, window, workspace } from 'vscode';
import type { Overview, Preview } from '../../../server/src/features/preview/view';
import { toSvg } from './drawing/svg-file';

export function exportSvg(preview: Preview | Overview): Promise<void> {
  return saveAs(preview, 'SVG', 'svg', toSvg(preview.graph));
}

export function exportMermaid(preview: Preview | Overview): Promise<void> {
  return saveAs(preview, 'Mermaid', 'mmd', preview.mermaid);
}

async function saveAs(
  { name, graph }: Preview | Overview,
  format: string,
  extension: string,
  text: string,
): Promise<void> {
  const folder = workspace.workspaceFolders?.[0]?.uri;
  const file = await window.showSaveDialog({
    title: `Export ${format}`,
    defaultUri:
      folder &&
      Uri.joinPath(
        folder,
        `${name.replace(/[^\w-]+/g, '-')}-network${graph.isProposal ? '-proposal' : ''}.${extension}`,
      ),
    filters: { [format]: [extension] },
  });
  if (file) await workspace.fs.writeFile(file, Buffer.from(text));
}
