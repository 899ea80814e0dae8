package storage

import "encoding/json"

// Database is one IndexedDB database. It and its parts have the names of Playwright's storage state.
type Database struct {
	Name    string        `json:"name"`
	Version uint64        `json:"version"`
	Stores  []ObjectStore `json:"stores"`
}

// KeyPath says where in a value its key is. At most one field is set.
type KeyPath struct {
	One     *string  `json:"keyPath,omitempty"`
	Several []string `json:"keyPathArray,omitempty"`
}

// ObjectStore is one of a database's tables.
type ObjectStore struct {
	Name          string `json:"name"`
	AutoIncrement bool   `json:"autoIncrement"`
	KeyPath
	Indexes []Index  `json:"indexes"`
	Records []Record `json:"records"`
}

// Index is one of a store's.
type Index struct {
	Name string `json:"name"`
	KeyPath
	MultiEntry bool `json:"multiEntry"`
	Unique     bool `json:"unique"`
}

// Record has its value, and its key unless that is in the value. Each is plain JSON, or else encoded as storage.js describes.
type Record struct {
	Key          json.RawMessage `json:"key,omitempty"`
	KeyEncoded   json.RawMessage `json:"keyEncoded,omitempty"`
	Value        json.RawMessage `json:"value,omitempty"`
	ValueEncoded json.RawMessage `json:"valueEncoded,omitempty"`
}
