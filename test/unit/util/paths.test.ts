import { posix, win32 } from 'node:path';
import { describe, expect, it } from 'vitest';
import { followPath, listFoldersAbove, toWorkspacePath } from '../../../server/src/util/paths';

const onWindows = (path) => toWorkspacePath(path, win32);

describe('paths on Windows', () => {
  it.each([
    ['c:\\Repo\\a.yaml', 'C:\\Repo\\a.yaml'],
    ['C:/Repo/base/../a.yaml', 'C:\\Repo\\a.yaml'],
    ['\\\\FILES\\Team\\a.yaml', '//files/Team/a.yaml'],
  ])('knows %s and %s as one file', (one, other) => {
    expect(onWindows(one)).toBe(onWindows(other));
  });

  it.each(['C:\\repo', '\\\\wsl.localhost\\Debian\\repo'])('follows a relative path within %s', (top) => {
    const base = followPath(onWindows(`${top}\\overlays\\dev`), '../../base');
    expect(win32.normalize(base)).toBe(`${top}\\base`);
    expect(onWindows(base)).toBe(base);
  });

  it('looks no higher than the drive or the share, and never in the working folder', () => {
    expect(listFoldersAbove(onWindows('C:\\repo\\a.yaml'))).toEqual(['C:/repo', 'C:']);
    expect(listFoldersAbove(onWindows('\\\\files\\team\\a.yaml'))).toEqual(['\\\\files\\team']);
  });

  it.each([
    ['ci\\baseline.json', 'C:/repo/ci/baseline.json'],
    ['D:\\ci\\baseline.json', 'D:/ci/baseline.json'],
    ['d:/ci/baseline.json', 'D:/ci/baseline.json'],
    ['\\ci\\baseline.json', 'C:/ci/baseline.json'],
    ['\\\\files\\team\\baseline.json', '\\\\files\\team/baseline.json'],
    ['//FILES/team/ci/../baseline.json', '\\\\files\\team/baseline.json'],
  ])('follows the written path %s', (written, expected) => {
    expect(followPath('C:/repo', written)).toBe(expected);
  });
});

describe('paths elsewhere', () => {
  it('keeps the case and the backslashes of a name', () => {
    expect(toWorkspacePath('/c:/A\\b', posix)).toBe('/c:/A\\b');
  });

  it('looks as high as the root', () => {
    expect(listFoldersAbove('/repo/a.yaml')).toEqual(['/repo', '/']);
  });
});
