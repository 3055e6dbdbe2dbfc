import { workspace, type Uri } from 'vscode';

/** Whether JobNet can know a document: a file or an untitled one, and not an earlier version or a program's output. */
export function isEditable({ scheme }: Uri): boolean {
  return scheme === 'file' || scheme === 'untitled';
}

export function exists(file: Uri): Thenable<boolean> {
  return workspace.fs.stat(file).then(
    () => true,
    () => false,
  );
}
