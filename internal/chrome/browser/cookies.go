package browser

import (
	"bytes"
	"encoding/binary"
)

// hasKeyringCookie reports whether a SQLite file has a row with a blob that starts
// with v11 or v12, which is how Chromium marks a value encrypted by a keyring.
//
// It reads the leaf pages as sqlite.org/fileformat.html describes them. A driver
// would double the broker's size, and may write to the file that it opens.
func hasKeyringCookie(database []byte) bool {
	const tableLeaf, pageHeader = 0x0d, 8
	if len(database) < 100 {
		return false
	}
	size := int(binary.BigEndian.Uint16(database[16:]))
	if size < 512 {
		size = 1 << 16
	}
	for start := size; start+size <= len(database); start += size { // the first page holds the schema
		page := database[start : start+size]
		if page[0] != tableLeaf {
			continue
		}
		for i := range min(int(binary.BigEndian.Uint16(page[3:])), (size-pageHeader)/2) {
			if cell := int(binary.BigEndian.Uint16(page[pageHeader+2*i:])); cell < size && rowHasKeyringValue(page[cell:]) {
				return true
			}
		}
	}
	return false
}

func rowHasKeyringValue(cell []byte) bool {
	_, row := varint(cell) // the payload's size
	_, row = varint(row)   // the row's ID
	offset, types := varint(row)
	for header := offset; len(types) > 0 && len(row)-len(types) < header && offset < len(row); {
		var kind int
		kind, types = varint(types)
		if value := row[offset:]; kind >= 18 && kind%2 == 0 && (bytes.HasPrefix(value, []byte("v11")) || bytes.HasPrefix(value, []byte("v12"))) {
			return true
		}
		if kind >= 12 {
			offset += (kind - 12) / 2
		} else {
			offset += [12]int{0, 1, 2, 3, 4, 6, 8, 8}[kind]
		}
	}
	return false
}

// varint reads one of SQLite's integers, keeping only as much as a size needs.
func varint(data []byte) (n int, rest []byte) {
	for i, b := range data {
		if n = (n<<7 | int(b&0x7f)) & (1<<30 - 1); b < 0x80 || i == 8 {
			return n, data[i+1:]
		}
	}
	return n, nil
}
