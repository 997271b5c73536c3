/** The tools look only at how a file starts. */
export const PNG = Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1");
export const PDF = Buffer.from("%PDF-1.7\n%\xe2\xe3\0\n", "latin1");
